"""Builds the preseed file and scripts that answer the Debian installer's questions.

These functions are pure, and the files contain no secret.
"""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from urllib.parse import urlsplit

from rackwright.clouds.installer.settings import Installer, Partition
from rackwright.model.subnet import Subnet
from rackwright.remote.script import source

SCRIPTS = "choose-disk", "finish"
"""The scripts that the preseed file runs, before partitioning and at the end of the install."""
UNATTENDED = "auto=true", "priority=critical", "lowmem/low="
"""Kernel arguments for an unattended install. The last one skips the low-memory notice, at which a machine
with under 800 MB would wait.
"""
_MB_PER_GB = 1074  # partman counts in millions of bytes

RESERVED_LOGINS = ("adm", "admin", "operator", "staff", "users")
"""Logins that the installer refuses to create, although no system account has them. `finish` creates them."""

_CONFIRMED = (
    *("partman-partitioning/confirm_write_new_label", "partman/confirm", "partman/confirm_nooverwrite"),
    *("partman-lvm/device_remove_lvm", "partman-lvm/confirm", "partman-lvm/confirm_nooverwrite"),
    *("partman-md/device_remove_md", "partman-md/confirm", "partman-efi/non_efi_system"),
    *("grub-installer/only_debian", "grub-installer/with_other_os", "apt-setup/non-free-firmware"),
)
"""The yes-or-no questions that are answered with yes."""


@dataclass(frozen=True, kw_only=True)
class Target:
    """The machine to install: its host name, login and network."""

    hostname: str
    user: str
    public_keys: Sequence[str]
    address: str | None = None
    """Its static address, or None to use DHCP."""
    subnet: Subnet | None = None
    has_seed: bool = False
    """Whether it has a cloud-init seed disk with user data for its first boot."""
    proxy: str = ""
    """The URL of the proxy through which it reaches the mirror, if any."""


def network_answers(target: Target) -> dict[str, str | bool]:
    """Return the host name and network answers, which the installer needs before it can fetch a preseed."""
    answers: dict[str, str | bool] = {
        "netcfg/get_hostname": target.hostname,
        "netcfg/hostname": target.hostname,
        "netcfg/get_domain": "",
    }
    if target.address and target.subnet:
        answers |= {
            "netcfg/disable_autoconfig": True,
            "netcfg/confirm_static": True,
            "netcfg/get_ipaddress": target.address,
            "netcfg/get_netmask": str(target.subnet.range.netmask),
            "netcfg/get_gateway": target.subnet.gateway,
            "netcfg/get_nameservers": " ".join(target.subnet.dns_servers),
        }
    return answers


def _stanza(partition: Partition) -> str:
    """Return one partition's part of a partman recipe."""
    size = (partition.size_gb or 0) * _MB_PER_GB
    limits = f"{size} {size} {size}" if size else "1000 1000000 -1"
    if partition.mount == "swap":
        return f"{limits} linux-swap method{{ swap }} format{{ }} ."
    kind = partition.filesystem
    use = f"use_filesystem{{ }} filesystem{{ {kind} }} mountpoint{{ {partition.mount} }}"
    return f"{limits} {kind} method{{ format }} format{{ }} {use} ."


def _script(name: str, values: Mapping[str, str | bool]) -> str:
    """Return the text of a packaged script, preceded by assignments of these variables."""
    texts = {key: str(value).lower() if isinstance(value, bool) else value for key, value in values.items()}
    return "".join(f"{key}={shlex.quote(text)}\n" for key, text in texts.items()) + source(
        f"clouds/installer/scripts/{name}.sh"
    )


def _answers(installer: Installer, target: Target) -> dict[str, str | bool]:
    mirror = urlsplit(installer.mirror)
    packages = ["openssh-server", "sudo", "python3"]
    if target.has_seed:
        packages.append("cloud-init")
    packages += installer.packages
    return {
        "debian-installer/locale": installer.locale,
        "keyboard-configuration/xkb-keymap": installer.keyboard,
        "time/zone": installer.timezone,
        **network_answers(target),
        "mirror/country": "manual",
        "mirror/protocol": mirror.scheme,
        f"mirror/{mirror.scheme}/hostname": mirror.netloc,
        f"mirror/{mirror.scheme}/directory": mirror.path or "/",
        f"mirror/{mirror.scheme}/proxy": target.proxy,
        "mirror/suite": installer.release,
        # The password hash "*" matches no password, so neither account has a password login.
        "passwd/root-login": True,
        "passwd/root-password-crypted": "*",
        "passwd/make-user": target.user not in ("root", *RESERVED_LOGINS),
        "passwd/username": target.user,
        "passwd/user-fullname": target.user,
        "passwd/user-password-crypted": "*",
        "partman/early_command": "sh /choose-disk",
        "partman-partitioning/choose_label": "gpt",
        "partman-partitioning/default_label": "gpt",
        "partman-basicfilesystems/no_swap": False,
        "partman/choose_partition": "finish",
        **dict.fromkeys(_CONFIRMED, True),
        "pkgsel/run_tasksel": False,
        "pkgsel/include": " ".join(packages),
        "preseed/late_command": "sh /finish",
        "finish-install/reboot_in_progress": "",
    }


def _line(question: str, answer: str | bool) -> str:
    if isinstance(answer, bool):
        return f"d-i {question} boolean {str(answer).lower()}\n"
    return f"d-i {question} string {answer}".rstrip() + "\n"


def files(installer: Installer, target: Target, more: Mapping[str, str | bool]) -> dict[str, str]:
    """Return the contents of preseed.cfg and of the `SCRIPTS`, by file name.

    The scripts belong in the installer's root directory. `more` adds or overrides answers.
    """
    # partman gives the remaining space to the last partition, so the one without a size goes last.
    partitions = sorted(installer.partitions, key=lambda partition: partition.size_gb is None)
    disk: dict[str, str | bool] = {
        "DISK": installer.disk or "",
        "WIPE": installer.wipe,
        "RECIPE": (installer.recipe or "").replace("\\\n", "\n"),
        "PARTITIONS": " ".join(map(_stanza, partitions)),
    }
    login: dict[str, str | bool] = {
        "LOGIN": target.user,
        "IS_RESERVED": target.user in RESERVED_LOGINS,
        "HOME_FOLDER": "/root" if target.user == "root" else f"/home/{target.user}",
        "KEYS": "\n".join(target.public_keys),
        "HAS_SEED": target.has_seed,
    }
    answers = {**_answers(installer, target), **more}
    return {
        "preseed.cfg": "".join(_line(*each) for each in answers.items()) + installer.preseed + "\n",
        "choose-disk": _script("choose-disk", disk),
        "finish": _script("finish", login),
    }
