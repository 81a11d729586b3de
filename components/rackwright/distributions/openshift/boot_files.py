"""Pure functions that build the files which a CoreOS machine reads when it boots."""

from collections.abc import Mapping, Sequence
from typing import Any

from rackwright.clouds import ignition
from rackwright.remote.script import source

ONLY_DISK = "/dev/rackwright-only-disk"
"""The name that the live system gives to a machine's only fixed disk."""
_GUARD = "/etc/rackwright-guard.nft"
_GUARD_UNIT = f"""[Unit]
Description=Rackwright's firewall rules
Before=network-pre.target
Wants=network-pre.target
[Service]
Type=oneshot
RemainAfterExit=yes
ExecStart=/usr/sbin/nft -f {_GUARD}
[Install]
WantedBy=multi-user.target
"""
_CHOOSE_DISK = "/usr/local/bin/rackwright-choose-disk"
_CHOOSE_DISK_UNIT = f"""[Unit]
Description=Rackwright's check of the install disk
After=coreos-installer-pre.target
Before=coreos-installer.service
OnFailure=emergency.target
[Service]
Type=oneshot
RemainAfterExit=yes
Environment=ONLY_DISK={ONLY_DISK}
ExecStart={_CHOOSE_DISK}
StandardError=journal+console
[Install]
RequiredBy=coreos-installer.service
"""
ARTIFACTS = ("kernel", "initramfs", "rootfs")
"""The CoreOS files that a network boot needs."""


def guard_rules(trusted: Sequence[str]) -> str:
    """Return nftables rules that close a machine to new connections from outside the `trusted` CIDRs.

    Loopback, link-local addresses, ICMP and DHCP replies are still let in.
    """
    return f"""table inet rackwright {{
  chain guard {{
    type filter hook prerouting priority -150;
    iif lo accept
    ct state established,related accept
    ip saddr {{ {", ".join(trusted)}, 169.254.0.0/16 }} accept
    meta l4proto {{ icmp, ipv6-icmp }} accept
    udp dport 68 accept
    fib daddr type local drop
  }}
}}
"""


def node_config(server: str, hostname: str, trusted: Sequence[str], host_key: str | None) -> str:
    """Return one machine's Ignition config, onto which Ignition merges the cluster's config for its role.

    It sets the host name, the SSH host key if one is given, and a firewall if `trusted` has any CIDRs.
    """
    files, units = ignition.identity(hostname, host_key), []
    if trusted:
        files.append(ignition.file(_GUARD, guard_rules(trusted)))
        units.append({"name": "rackwright-guard.service", "enabled": True, "contents": _GUARD_UNIT})
    return ignition.document(f"{server}/role.ign", storage={"files": files}, systemd={"units": units})


def live_config() -> str:
    """Return the Ignition config of the live system, which checks the disk before the installer starts."""
    script = ignition.file(_CHOOSE_DISK, source("distributions/openshift/scripts/choose-disk.sh"), 0o755)
    unit = {"name": "rackwright-choose-disk.service", "enabled": True, "contents": _CHOOSE_DISK_UNIT}
    return ignition.document(storage={"files": [script]}, systemd={"units": [unit]})


def install_script(server: str, disk: str, arguments: Sequence[str]) -> str:
    """Return the iPXE script that installs CoreOS on `disk`, with these additional kernel arguments."""
    install_arguments = [
        "initrd=main",
        f"coreos.live.rootfs_url={server}/coreos/rootfs",
        *(
            "ignition.firstboot",
            "ignition.platform.id=metal",
            f"ignition.config.url={server}/coreos/live.ign",
        ),
        f"coreos.inst.install_dev={disk}",
        f"coreos.inst.ignition_url={server}/config.ign",
    ]
    kernel = f"kernel {server}/coreos/kernel {' '.join([*install_arguments, *arguments])}"
    return f"#!ipxe\n{kernel}\ninitrd --name main {server}/coreos/initramfs\nboot"


def artifacts(stream: Mapping[str, Any], mirror: str | None) -> list[str]:
    """Return the name, URL and SHA-256 of each file for a network boot, in one flat list.

    `stream` is the output of `openshift-install coreos print-stream-json`.
    """
    found = stream["architectures"]["x86_64"]["artifacts"]["metal"]["formats"]["pxe"]

    def url(location: str) -> str:
        return f"{mirror}/{location.rpartition('/')[2]}" if mirror else location

    items: list[str] = []
    for name in ARTIFACTS:
        items += [name, url(found[name]["location"]), found[name]["sha256"]]
    return items
