"""A stand-in for openshift-install. It checks its input and the order of commands as the real one does."""

import argparse
import ipaddress
import json
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, NoReturn

import yaml
from cryptography.hazmat.primitives.serialization import load_ssh_public_key

from rackwright_lab.build import openshift
from rackwright_lab.build.cache import sha256
from rackwright_lab.openshift import assets

_FIELDS = {
    *(
        "apiVersion",
        "baseDomain",
        "metadata",
        "controlPlane",
        "compute",
        "networking",
        "platform",
        "pullSecret",
    ),
    *(
        "sshKey",
        "additionalTrustBundle",
        "additionalTrustBundlePolicy",
        "proxy",
        "imageDigestSources",
        "fips",
    ),
    *("capabilities", "featureSet", "publish", "cpuPartitioningMode"),
}
_WAITS = {
    "bootstrap-complete": (
        20,
        5,
        "-n kube-system configmap bootstrap -o jsonpath={.data.status}",
        "complete",
    ),
    "install-complete": (40, 6, "clusterversion version -o jsonpath={.status.conditions[0].status}", "True"),
}
"""For each event: the minutes after which the real one gives up, its exit code, a query and the answer."""
_STATE = ".openshift_install_state.json"
_SCHEDULER = "manifests/cluster-scheduler-02-config.yml"


def _log(message: str) -> None:
    print(f"level=info msg={message}", file=sys.stderr, flush=True)


def _fatal(message: str) -> NoReturn:
    sys.exit(f"level=error msg={message}")


def problems(config: dict[str, Any]) -> list[str]:
    """Return a message for each check that an install-config.yaml fails."""
    network, (compute,) = config["networking"], config["compute"]
    pods = [ipaddress.ip_network(each["cidr"]) for each in network["clusterNetwork"]]
    services = [ipaddress.ip_network(each) for each in network["serviceNetwork"]]
    machines = [
        ipaddress.ip_network(each["cidr"])
        for each in network.get("machineNetwork", [{"cidr": "10.0.0.0/16"}])
    ]
    for key in config.get("sshKey", "").splitlines():
        load_ssh_public_key(key.encode())
    auths = json.loads(config["pullSecret"]).get("auths")
    checks = {
        f"unknown field {sorted(config.keys() - _FIELDS)}": config.keys() <= _FIELDS,
        "apiVersion: install-config version must be v1": config["apiVersion"] == "v1",
        "metadata.name: a lowercase RFC 1123 subdomain is required": re.fullmatch(
            r"[a-z0-9][a-z0-9.-]*", config["metadata"]["name"]
        ),
        "baseDomain: Required value": config["baseDomain"],
        "controlPlane.name: must be master": config["controlPlane"]["name"] == "master",
        "compute[0].name: must be worker": compute["name"] == "worker",
        "compute[0].replicas: a user-provisioned install makes no machines": compute["replicas"] == 0,
        "platform: must specify one of the platforms": config["platform"] == {"none": {}},
        "networking.networkType: OpenShiftSDN is not supported": network["networkType"] != "OpenShiftSDN",
        "networking.clusterNetwork: must not overlap with service network": not any(
            one.overlaps(other) for one in pods for other in services
        ),
        "networking: must not overlap with any of the machine networks": not any(
            one.overlaps(other) for one in machines for other in (*pods, *services)
        ),
        "pullSecret: auths required": auths
        and all("auth" in each or "credsStore" in each for each in auths.values()),
    }
    return [message for message, holds in checks.items() if not holds]


def _create_manifests(folder: Path) -> None:
    file = folder / "install-config.yaml"
    if not file.exists():
        _fatal("failed to fetch Master Machines: failed to fetch dependency of Install Config: EOF")
    config = yaml.safe_load(file.read_text())
    try:
        found = problems(config)
    except (KeyError, TypeError, ValueError) as error:
        found = [repr(error)]
    if found:
        _fatal(f'invalid "install-config.yaml" file: {found}')
    _log("Consuming Install Config from target directory")
    file.unlink()
    (folder / _STATE).write_text(json.dumps(config))
    (folder / "manifests").mkdir()
    scheduler = {"apiVersion": "config.openshift.io/v1", "kind": "Scheduler", "metadata": {"name": "cluster"}}
    (folder / _SCHEDULER).write_text(yaml.safe_dump(scheduler | {"spec": {"mastersSchedulable": True}}))


def _create_ignition(folder: Path) -> None:
    if not (folder / _SCHEDULER).exists():
        _create_manifests(folder)
    scheduler = yaml.safe_load((folder / _SCHEDULER).read_text())
    (folder / _SCHEDULER).unlink()
    (folder / "auth").mkdir()
    for name, text in assets.make(json.loads((folder / _STATE).read_text()), scheduler).items():
        (folder / name).write_text(text)
    _log(f"Ignition-Configs created in: {folder} and {folder / 'auth'}")


def _wait(folder: Path, event: str) -> None:
    """Poll the cluster until the event has happened, or give up. A second stands for a minute."""
    if not (kubeconfig := folder / "auth/kubeconfig").exists():
        _fatal(f"loading kubeconfig: stat {kubeconfig}: no such file or directory")
    minutes, exit_code, asked, wanted = _WAITS[event]
    _log(f"Waiting up to {minutes}m0s for {event}...")
    command = ["kubectl", "--kubeconfig", str(kubeconfig), "--request-timeout=5s", "get", *asked.split()]
    deadline = time.monotonic() + minutes
    while subprocess.run(command, capture_output=True, text=True).stdout != wanted:
        if time.monotonic() > deadline:
            print(
                f"level=error msg=failed to wait for {event}: timed out waiting for the condition",
                file=sys.stderr,
            )
            sys.exit(exit_code)
        time.sleep(3)
    if event == "bootstrap-complete":
        _log("It is now safe to remove the bootstrap resources")
    else:
        password = (folder / "auth/kubeadmin-password").read_text()
        _log(f'Install complete! Login to the console with user: "kubeadmin", and password: "{password}"')


def _stream() -> dict[str, Any]:
    """Return the CoreOS stream metadata, which points at the lab's placeholder PXE files."""
    folder = openshift.release.path / "openshift/coreos"
    pxe = {
        name: {"location": f"{openshift.URL}/coreos/{name}", "sha256": sha256(folder / name)}
        for name in openshift.COREOS
    }
    return {"architectures": {"x86_64": {"artifacts": {"metal": {"formats": {"pxe": pxe}}}}}}


def main() -> None:
    parser = argparse.ArgumentParser("openshift-install")
    parser.add_argument("words", nargs=2)
    parser.add_argument("--dir", type=Path, default=Path())
    arguments = parser.parse_args()
    match arguments.words:
        case ["create", "manifests"]:
            _create_manifests(arguments.dir)
        case ["create", "ignition-configs"]:
            _create_ignition(arguments.dir)
        case ["wait-for", "bootstrap-complete" | "install-complete" as event]:
            _wait(arguments.dir, event)
        case ["coreos", "print-stream-json"]:
            print(json.dumps(_stream(), indent=2))
        case _:
            _fatal(f"unknown command {arguments.words}")


if __name__ == "__main__":
    main()
