"""Asking something again and again while a test changes the cluster below it."""

import ssl
import threading
import time
from http.client import HTTPException
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from tests.lab.harness import eventually

_ANY_CERTIFICATE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_ANY_CERTIFICATE.check_hostname, _ANY_CERTIFICATE.verify_mode = False, ssl.CERT_NONE
_CLIENT = build_opener(ProxyHandler({}), HTTPSHandler(context=_ANY_CERTIFICATE))


def _gets(url):
    try:
        return bool(_CLIENT.open(url, timeout=5).read())
    except (OSError, HTTPException):
        return False


def answers(addresses, port):
    """As a client that is given all of them."""
    return any(_gets(f"http://{address}:{port}") for address in addresses)


def serving_api(addresses):
    return sum(_gets(f"https://{address}:6443/readyz") for address in addresses)


class Watch:
    """Repeats a check in a thread, and notes each time that it does not hold.

    A check that raises ends the thread. Nothing is observed from then on, so the watch fails.
    """

    def __init__(self, check, pause=0.2):
        self.faults = []
        self._check, self._pause, self._done = check, pause, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._crash = None

    def _run(self):
        try:
            while not self._done.wait(self._pause):
                if not self._check():
                    self.faults.append(time.ctime())
        except BaseException as error:  # pytest's own failures are no Exception
            self._crash = error

    def _assert_watching(self):
        assert self._thread.ident is not None, "The watch was never started."
        if self._crash is not None:
            raise AssertionError(f"The watch has died of {self._crash!r}.") from self._crash

    def resume(self):
        """Forgets the faults of a time in which nothing could answer."""
        eventually(self._check, 300)
        time.sleep(5)
        self._assert_watching()
        self.faults.clear()

    def assert_unbroken(self):
        self._assert_watching()
        faults, self.faults[:] = list(self.faults), []
        assert faults == [], f"The check has failed at these times: {faults}"

    def __enter__(self):
        eventually(self._check)
        self._thread.start()
        return self

    def __exit__(self, failure, *_):
        self._done.set()
        self._thread.join()
        if failure is None:
            self._assert_watching()
