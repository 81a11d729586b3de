"""Imitates the bootstrap node, which approves every certificate request until the control nodes work."""

import signal

from .api import MASTER, REQUESTS, Api, until


def _approve_and_check_masters(api: Api) -> bool:
    """Approve all pending certificate requests, and return whether three control nodes are working."""
    for request in api.items(REQUESTS):
        if not request["status"].get("conditions"):
            request["status"] = {"conditions": [{"type": "Approved", "status": "True"}]}
            api.call("PUT", f"{REQUESTS}/{request['metadata']['name']}/approval", request)
    return sum(MASTER in node["metadata"]["labels"] for node in api.working_nodes()) == 3


if __name__ == "__main__":
    admin = Api("admin.pem")
    until(lambda: _approve_and_check_masters(admin))
    admin.ensure(
        "/api/v1/namespaces/kube-system/configmaps", "ConfigMap", "bootstrap", data={"status": "complete"}
    )
    signal.pause()
