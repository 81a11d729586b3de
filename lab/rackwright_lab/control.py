"""Remote procedure calls to the running lab, over a Unix socket that only root can open.

It needs only the standard library, because Nova's driver imports it in OpenStack's own Python environment.
"""

import threading
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, NoReturn

from rackwright_lab.errors import LabError
from rackwright_lab.paths import CONTROL_SOCKET

NOT_RUNNING = "The lab is not running. Start it with `rackwright-lab start`."


def call(action: str, **arguments: Any) -> Any:
    """Run an action in the lab's first process and return its result. A failure raises `LabError`."""
    try:
        with Client(str(CONTROL_SOCKET)) as connection:
            connection.send((action, arguments))
            error, result = connection.recv()
    except (FileNotFoundError, ConnectionError, EOFError):
        raise LabError(NOT_RUNNING) from None
    if error:
        raise LabError(error)
    return result


def serve(actions: Mapping[str, Callable[..., Any]]) -> NoReturn:
    """Answer calls to the named actions forever, each in a thread of its own."""

    def answer(connection: Connection) -> None:
        with connection:
            action, arguments = connection.recv()
            try:
                connection.send((None, actions[action](**arguments)))
            except Exception as error:
                traceback.print_exc()
                connection.send((str(error) or repr(error), None))

    with Listener(str(CONTROL_SOCKET), backlog=64) as listener:
        while True:
            threading.Thread(target=answer, args=[listener.accept()], daemon=True).start()
