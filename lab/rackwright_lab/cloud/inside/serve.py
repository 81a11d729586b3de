"""One OpenStack project in one process, so that its parts can use in-process RPC.

Usage: serve NAME PORT PUBLIC_ADDRESS CERTIFICATE CONFIG_FILE
"""

import functools
import importlib
import sys
import threading
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment


def _api(name: str) -> WSGIApplication:
    from oslo_service import backend

    backend.init_backend(backend.BackendType.THREADING)
    application: WSGIApplication = importlib.import_module(f"{name}.wsgi.api").application
    return application


def _cinder() -> WSGIApplication:
    from cinder import monkey_patch

    monkey_patch.patch(backend="threading")
    from cinder import objects

    objects.register_all()
    application: WSGIApplication = importlib.import_module("cinder.wsgi.api").application
    from cinder.service import Service

    Service.create(binary="cinder-scheduler").start()
    Service.create(binary="cinder-volume", host="lab@lab", service_name="lab", coordination=True).start()
    return application


def _nova() -> WSGIApplication:
    application: WSGIApplication = importlib.import_module("nova.wsgi.osapi_compute").application
    from rackwright_lab.cloud.inside import compute

    return compute.start(application)


def _octavia() -> WSGIApplication:
    """Return an application that loads Octavia at the first request, since few stacks use it."""
    lock = threading.Lock()

    @functools.cache
    def load() -> WSGIApplication:
        application = _api("octavia")
        from rackwright_lab.cloud.inside import balancing

        threading.Thread(target=balancing.finish_pending_work, daemon=True).start()
        return application

    def on_demand(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with lock:
            application = load()
        return application(environ, start_response)

    return on_demand


def main() -> None:
    name, port, public_address, certificate, config_file = sys.argv[1:]
    # Each service parses the command line, so replace it. Cinder and Octavia find their config file only
    # there.
    sys.argv[1:] = ["--config-file", config_file] if name in ("cinder", "octavia") else []
    application = {"cinder": _cinder, "nova": _nova, "octavia": _octavia}.get(name, lambda: _api(name))()

    from cheroot.ssl.builtin import BuiltinSSLAdapter
    from cheroot.wsgi import Server

    public, internal = (
        Server((address, int(port)), application, numthreads=16, request_queue_size=128, timeout=300)
        for address in (public_address, "127.0.0.1")
    )
    public.ssl_adapter = BuiltinSSLAdapter(certificate, certificate)
    public.prepare()
    threading.Thread(target=public.serve, daemon=True).start()
    internal.start()


if __name__ == "__main__":
    main()
