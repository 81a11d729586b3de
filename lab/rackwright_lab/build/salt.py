"""Salt's own release from PyPI, packaged under the names and paths of the Salt Project's Debian packages."""

from pathlib import Path

from rackwright_lab.build import debian
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.packaging import package
from rackwright_lab.build.pypi import uv

VERSION = "3008.4"
_NEXT_MAJOR = "3009.0"
_PYTHON = "3.11"
_HOME = "opt/saltstack/salt"
_COMMANDS = {
    "salt-common": {"salt-call": "salt_call"},
    "salt-master": {
        "salt": "salt_main",
        "salt-key": "salt_key",
        "salt-master": "salt_master",
        "salt-run": "salt_run",
    },
    "salt-minion": {"salt-minion": "salt_minion"},
}
_UNIT = """[Service]
Type=notify
NotifyAccess=all
ExecStart=/usr/bin/{name}
[Install]
WantedBy=multi-user.target
"""
_MASTER_SETUP = """id salt || useradd --system --home /opt/saltstack/salt --shell /usr/sbin/nologin salt
install -d -o salt -g salt /etc/salt/pki/master /etc/salt/master.d /var/cache/salt/master /run/salt/master
install -d /var/log/salt
touch /var/log/salt/master /var/log/salt/key
chown salt: /var/log/salt/master /var/log/salt/key
echo 'user: salt' >/etc/salt/master
"""


def _write(file: Path, text: str, mode: int = 0o755) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)


def _add_daemon(tree: Path, setup: str) -> None:
    """As with the real packages, installing one starts it."""
    _write(tree / f"lib/systemd/system/{tree.name}.service", _UNIT.format(name=tree.name), 0o644)
    start = f"systemctl daemon-reload\nsystemctl enable --now --no-block {tree.name}\n"
    _write(tree / "DEBIAN/postinst", f"#!/bin/sh -e\n{setup}{start}")


@artifact("salt", "packaging Salt", debian.toolbox, Path(__file__), FILES / "salt-repository.sh")
def salt_repository(target: Path) -> None:
    trees = target / "trees"
    for name, commands in _COMMANDS.items():
        depends = "python3, openssl" if name == "salt-common" else f"salt-common (= {VERSION})"
        package(trees, name, VERSION, {}, depends)
        # It is empty, so an install that is not held to one major version fails.
        package(trees / "next", name, _NEXT_MAJOR, {})
        for command, function in commands.items():
            program = f"import salt.scripts\nif __name__ == '__main__':\n    salt.scripts.{function}()\n"
            _write(trees / name / "usr/bin" / command, f"#!/{_HOME}/bin/python3\n{program}")
    _add_daemon(trees / "salt-master", _MASTER_SETUP)
    _add_daemon(trees / "salt-minion", "mkdir -p /etc/salt/minion.d\ntouch /etc/salt/minion\n")

    home = trees / "salt-common" / _HOME
    _write(home / "pyvenv.cfg", "home = /usr/bin\n", 0o644)
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to("/usr/bin/python3")
    uv(
        *("pip", "install", f"salt=={VERSION}", "--link-mode=copy"),
        *(f"--python-version={_PYTHON}", "--python-platform=x86_64-manylinux_2_36"),
        f"--target={home}/lib/python{_PYTHON}/site-packages",
    )
    debian.inside(debian.toolbox.path, FILES / "salt-repository.sh", shared=target)
