"""What a CoreOS machine reads when it boots. Pure."""

from collections.abc import Mapping, Sequence
from typing import Any

from rackwright.clouds import ignition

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
ARTIFACTS = ("kernel", "initramfs", "rootfs")


def guard_rules(trusted: Sequence[str]) -> str:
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
    """What is this machine's own, laid under what the cluster has for its role."""
    files, units = ignition.identity(hostname, host_key), []
    if trusted:
        files.append(ignition.file(_GUARD, guard_rules(trusted)))
        units.append({"name": "rackwright-guard.service", "enabled": True, "contents": _GUARD_UNIT})
    return ignition.document(f"{server}/role.ign", storage={"files": files}, systemd={"units": units})


def install_script(server: str, disk: str, arguments: Sequence[str]) -> str:
    ours = [
        "initrd=main",
        f"coreos.live.rootfs_url={server}/coreos/rootfs",
        f"coreos.inst.install_dev={disk}",
        f"coreos.inst.ignition_url={server}/config.ign",
    ]
    kernel = f"kernel {server}/coreos/kernel {' '.join([*ours, *arguments])}"
    return f"#!ipxe\n{kernel}\ninitrd --name main {server}/coreos/initramfs\nboot"


def artifacts(stream: Mapping[str, Any], mirror: str | None) -> list[str]:
    """From `coreos print-stream-json`: the name, URL and checksum of each, in turn."""
    found = stream["architectures"]["x86_64"]["artifacts"]["metal"]["formats"]["pxe"]

    def url(location: str) -> str:
        return f"{mirror}/{location.rpartition('/')[2]}" if mirror else location

    return [
        each for name in ARTIFACTS for each in (name, url(found[name]["location"]), found[name]["sha256"])
    ]
