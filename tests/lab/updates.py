"""A package for which a host has an update waiting."""

from tests.lab.harness import on_host

_OFFER = r"""
mkdir -p /srv/updates/tree/DEBIAN; cd /srv/updates
for version in 1 2; do
  printf 'Package: gadget\nVersion: %s\nArchitecture: all\nMaintainer: none\nDescription: none\n' $version \
    >tree/DEBIAN/control
  dpkg-deb --build tree $version.deb
done
dpkg -i 1.deb
{ cat tree/DEBIAN/control; echo Filename: 2.deb; stat -c 'Size: %s' 2.deb; sha256sum <2.deb |
  sed 's/^/SHA256: /; s/ *-$//'; } >Packages
echo 'deb [trusted=yes] file:/srv/updates ./' >/etc/apt/sources.list.d/updates.list
touch /run/before-update
# The lab's pause containers ignore SIGTERM, which would hold the reboot up for three minutes.
printf '[Manager]\nDefaultTimeoutStopSec=15s\n' >>/etc/systemd/system.conf; systemctl daemon-reload
"""


def offer_update(host):
    on_host(host, _OFFER)


def updated(host):
    """And rebooted."""
    return on_host(host, "ls /run/before-update 2>/dev/null || dpkg-query -Wf '${Version}' gadget") == "2"
