"""Asking something again and again while a test changes the cluster below it."""

import ssl
import threading
import time
from urllib.request import HTTPSHandler, ProxyHandler, build_opener

from tests.lab.harness import eventually

_ANY_CERTIFICATE = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
_ANY_CERTIFICATE.check_hostname, _ANY_CERTIFICATE.verify_mode = False, ssl.CERT_NONE
_CLIENT = build_opener(ProxyHandler({}), HTTPSHandler(context=_ANY_CERTIFICATE))


def _gets(url):
    try:
        return bool(_CLIENT.open(url, timeout=5).read())
    except OSError:
        return False


def answers(addresses, port):
    """As a client that is given all of them."""
    return any(_gets(f"http://{address}:{port}") for address in addresses)


def serving_api(addresses):
    return sum(_gets(f"https://{address}:6443/readyz") for address in addresses)


class Watch:
    def __init__(self, check, pause=0.2):
        self.faults = []
        self._check, self._pause, self._done = check, pause, threading.Event()
        self._thread = threading.Thread(target=self._run, daemon=True)

    def _run(self):
        while not self._done.wait(self._pause):
            if not self._check():
                self.faults.append(time.ctime())

    def resume(self):
        """After a time in which nothing could answer."""
        eventually(self._check, 300)
        time.sleep(5)
        self.faults.clear()

    def assert_unbroken(self):
        faults, self.faults[:] = list(self.faults), []
        assert faults == []

    def __enter__(self):
        eventually(self._check)
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._done.set()
        self._thread.join()
