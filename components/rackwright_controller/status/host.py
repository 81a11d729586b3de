"""The probe with which `rackwright status` examines every host, whatever runs on it."""

from collections.abc import Sequence
from datetime import UTC, datetime

from rackwright_controller.status.model import Expiry, Observation
from rackwright_controller.status.replies import Replies

_CERTIFICATES = "/etc/ssl/rackwright/*/cert.pem", "/etc/ssl/minion/cert.pem"
_FULL_PERCENT = 95


class HostProbe:
    """Asks a host about itself. A distribution's probe adds what the host knows of its cluster."""

    seconds = 20
    """How long each command may take."""
    services: Sequence[str] = ()
    """The systemd services that must be running, if the host has them."""
    certificates: Sequence[str] = ()
    """Further certificate files, as shell words."""

    def commands(self) -> dict[str, str]:
        """Return the shell commands to run, by name. None of them changes anything."""
        files = " ".join([*_CERTIFICATES, *self.certificates])
        show = f"systemctl show --property=Id,LoadState,ActiveState {' '.join(self.services)}"
        return {
            "claim": "test ! -e /etc/rackwright/id || cat /etc/rackwright/id",
            "services": show if self.services else "true",
            "failed": "systemctl list-units --failed --plain --no-legend 'rackwright-*.service'",
            "disks": "df --output=pcent,target / /var/lib",
            "certificates": f'for file in {files}; do test -e "$file" || continue; '
            'echo "$file"; openssl x509 -noout -enddate -in "$file"; done',
        }

    def read(self, replies: Replies) -> Observation:
        """Parse the replies to `commands` into an observation."""
        return Observation(
            login="works",
            claim=replies.read("claim", str.strip),
            stopped_services=replies.read("services", self._stopped_services),
            failed_units=replies.read("failed", _first_words),
            full_disks=replies.read("disks", _full_disks),
            expiries=replies.read("certificates", _expiries),
        )

    def _stopped_services(self, text: str) -> list[str]:
        blocks = [block for block in text.split("\n\n") if block.strip()]
        stopped = []
        for name, block in zip(self.services, blocks, strict=True):
            unit = dict(line.split("=", 1) for line in block.splitlines())
            if unit["LoadState"] != "not-found" and unit["ActiveState"] not in ("active", "reloading"):
                stopped.append(name)
        return stopped


def _first_words(text: str) -> list[str]:
    return [line.split()[0] for line in text.splitlines()]


def _full_disks(text: str) -> list[str]:
    _heading, *lines = text.splitlines()
    used = {path: int(percent.rstrip("%")) for percent, path in (line.split(maxsplit=1) for line in lines)}
    return [path for path, percent in used.items() if percent >= _FULL_PERCENT]


def _expiries(text: str) -> list[Expiry]:
    lines = text.splitlines()
    return [
        Expiry(datetime.strptime(end, "notAfter=%b %d %H:%M:%S %Y GMT").replace(tzinfo=UTC), file)
        for file, end in zip(lines[::2], lines[1::2], strict=True)
    ]
