"""Calls to the running lab, over a socket that only root can open. Standard library only."""

import threading
import traceback
from collections.abc import Callable, Mapping
from multiprocessing.connection import Client, Connection, Listener
from typing import Any, NoReturn

from rackwright_lab.errors import LabError
from rackwright_lab.paths import CONTROL_SOCKET

NOT_RUNNING = "The lab is not running. Start it with `rackwright-lab start`."


def call(action: str, **arguments: Any) -> Any:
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
