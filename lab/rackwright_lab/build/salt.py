"""Salt's own release from PyPI, packaged under the names and paths of the Salt Project's Debian packages."""

from pathlib import Path

from rackwright_lab.build import debian, packaging
from rackwright_lab.build.cache import artifact
from rackwright_lab.build.debian import FILES
from rackwright_lab.build.packaging import package, publish, write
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


def _add_daemon(tree: Path, name: str, setup: str) -> None:
    """Make a package install a service and start it, as the real ones do."""
    write(tree / f"lib/systemd/system/{name}.service", _UNIT.format(name=name), 0o644)
    start = f"systemctl daemon-reload\nsystemctl enable --now --no-block {name}\n"
    write(tree / "DEBIAN/postinst", f"#!/bin/sh -e\n{setup}{start}")


def _add_environment(tree: Path) -> None:
    """Install Salt and its libraries into a package, as a virtual environment."""
    home = tree / _HOME
    write(home / "pyvenv.cfg", "home = /usr/bin\n", 0o644)
    (home / "bin").mkdir()
    (home / "bin/python3").symlink_to(f"/usr/bin/python{_PYTHON}")
    uv(
        *("pip", "install", f"salt=={VERSION}", "--link-mode=copy"),
        *(f"--python-version={_PYTHON}", "--python-platform=x86_64-manylinux_2_36"),
        f"--target={home}/lib/python{_PYTHON}/site-packages",
    )
    debian.inside(debian.toolbox.path, FILES / "salt-compile.sh", shared=tree)


@artifact("salt", "packaging Salt", Path(__file__), FILES / "salt-compile.sh", *packaging.RECIPE)
def salt_repository(target: Path) -> None:
    """Lay out Salt's repository as packages.broadcom.com has it."""
    root, trees = target / "artifactory/saltproject-deb", {}
    for name, commands in _COMMANDS.items():
        depends = f"python{_PYTHON}, openssl" if name == "salt-common" else f"salt-common (= {VERSION})"
        trees[name] = package(root, name, VERSION, depends=depends)
        # It is empty, so an install that is not held to one major version fails.
        package(root, name, _NEXT_MAJOR)
        for command, function in commands.items():
            program = f"import salt.scripts\nif __name__ == '__main__':\n    salt.scripts.{function}()\n"
            write(trees[name] / "usr/bin" / command, f"#!/{_HOME}/bin/python3\n{program}")
    _add_daemon(trees["salt-master"], "salt-master", _MASTER_SETUP)
    _add_daemon(trees["salt-minion"], "salt-minion", "mkdir -p /etc/salt/minion.d\ntouch /etc/salt/minion\n")
    _add_environment(trees["salt-common"])
    publish(root, target / "artifactory/api/security/keypair/SaltProjectKey/public", "main", "stable")
