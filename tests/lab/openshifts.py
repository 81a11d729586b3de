"""What the tests of OpenShift share."""

import json

from flask import Flask, abort, request

from tests.lab import stores
from tests.lab.harness import on_host

PULL_SECRET = {"auths": {"quay.io": {"auth": "aHVzaDpwdWxs", "email": "o'hara@example.org"}}}
TOKEN = "hush+offline/token="


def accounts():
    """Red Hat's login and its Cluster Manager."""
    app = Flask(__name__)

    @app.post("/auth/realms/redhat-external/protocol/openid-connect/token")
    def refresh():
        if request.form.to_dict() != {
            "grant_type": "refresh_token",
            "client_id": "cloud-services",
            "refresh_token": TOKEN,
        }:
            return {"error": "invalid_grant"}, 400
        return {"access_token": "hush.access", "expires_in": 900, "token_type": "Bearer"}

    @app.post("/api/accounts_mgmt/v1/access_token")
    def pull_secret():
        if request.headers.get("Authorization") != "Bearer hush.access":
            abort(401)
        return json.dumps(PULL_SECRET, indent=2)

    return stores.serve(app)


def boot_file(host, server, name):
    """What that host gets when it asks: the text, or else the status."""
    said = on_host(host, f"curl -s -w '\\n%{{http_code}}' http://{server}:8080/{name}")
    text, _, status = said.rpartition("\n")
    return text if status == "200" else int(status)
