"""Servers that a test runs in the lab's network, with credentials that it can revoke."""

import json
import logging
import threading
from contextlib import contextmanager

from flask import request
from moto.core.models import DEFAULT_ACCOUNT_ID
from moto.moto_server.werkzeug_app import create_backend_app
from moto.s3.models import s3_backends
from werkzeug.serving import make_server

from rackwright_lab.addresses import SERVICES
from tests.lab.harness import on_host

_UNKNOWN = "<Error><Code>InvalidAccessKeyId</Code><Message>There is no such access key.</Message></Error>"


@contextmanager
def serve(app):
    """Yields its URL."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    server = make_server(SERVICES, 0, app, threaded=True)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://{SERVICES}:{server.port}"
    server.shutdown()


def s3(bucket, key_ids):
    """moto, which by itself lets anyone in. It admits those that are in `key_ids` at the time."""
    s3_backends[DEFAULT_ACCOUNT_ID]["aws"].create_bucket(bucket, "us-east-1")
    app = create_backend_app("s3")

    @app.before_request
    def admit():
        signed = request.headers.get("Authorization", "")
        return None if any(f"={each}/" in signed for each in key_ids) else (_UNKNOWN, 403)

    return serve(app)


def s3_backup(endpoint, bucket, key_id, **others):
    place = {"endpoint": endpoint, "bucket": bucket, "access_key_id": key_id, "secret_access_key": "hush-s3"}
    return {"password": "hush-backup", "s3": place, **others}


def snapshots(host, name):
    return json.loads(on_host(host, f"rackwright-backup-{name} snapshots --json"))
