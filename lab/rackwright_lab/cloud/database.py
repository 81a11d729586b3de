"""The MariaDB server that all OpenStack services share."""

import subprocess
from pathlib import Path

import pymysql
from pymysql.cursors import DictCursor

from rackwright_lab.build.debian import tool, toolbox
from rackwright_lab.paths import DATABASE_SOCKET
from rackwright_lab.site import daemons

# Its data lasts no longer than the lab, so durability is traded for speed.
_OPTIONS = [
    "--user=root",
    "--skip-networking",
    "--skip-grant-tables",
    "--max-connections=500",
    "--debug-no-sync",
    "--innodb-flush-log-at-trx-commit=0",
    "--innodb-log-file-size=16M",
    "--innodb-file-per-table=0",
    "--innodb-doublewrite=0",
]


def url(name: str) -> str:
    return f"mysql+pymysql://root@localhost/{name}?unix_socket={DATABASE_SOCKET}&charset=utf8"


def connect() -> "pymysql.Connection[DictCursor]":
    return pymysql.connect(unix_socket=str(DATABASE_SOCKET), user="root", cursorclass=DictCursor)


def _answers() -> bool:
    try:
        connect().close()
    except pymysql.OperationalError:
        return False
    return True


def start(data: Path) -> subprocess.Popen[bytes]:
    """Start the server on the data folder `data`, and wait until it accepts connections."""
    data.mkdir(parents=True, exist_ok=True)
    server = daemons.start(
        "database",
        *tool("mariadbd"),
        "--no-defaults",
        f"--basedir={toolbox.path}/usr",
        f"--lc-messages-dir={toolbox.path}/usr/share/mysql",
        f"--datadir={data}",
        f"--tmpdir={data}",
        f"--socket={DATABASE_SOCKET}",
        *_OPTIONS,
    )
    daemons.wait_until_ready("database", server, _answers)
    return server
