"""Translates a running cluster into the settings of `Kubeadm` that keep it as it is."""

import copy
from collections.abc import Iterator, Mapping
from fnmatch import fnmatch
from typing import Any

from rackwright_controller.adoption.inspection import Document, Inspection

PKI = "/etc/kubernetes/pki"
_PROGRAMS = {
    "apiServer": "kube-apiserver",
    "controllerManager": "kube-controller-manager",
    "scheduler": "kube-scheduler",
}
_OWN_SETTINGS = "kubernetesVersion", "controlPlaneEndpoint", "networking", "certificatesDir"
"""The keys of a ClusterConfiguration that Rackwright derives from other settings."""
_FLAGS_OF_ONE_NODE = (
    *(
        "bootstrap-kubeconfig",
        "config",
        "kubeconfig",
        "container-runtime-endpoint",
        "pod-infra-container-image",
    ),
    *("hostname-override", "node-ip", "node-labels", "provider-id", "register-with-taints"),
)
_NOT_SHARED = (
    *("/etc/ssl", "/etc/ssl/certs*", "/etc/pki*", "*/ca-certificates*", "/var/log*", "/run/*", "/var/run/*"),
    *("/etc/localtime", "/etc/kubernetes/manifests/*", "/etc/kubernetes/tmp/*"),
    *(f"/etc/kubernetes/{name}.conf" for name in ("*admin", "kubelet", "controller-manager", "scheduler")),
    *(f"{PKI}/{name}" for name in ("apiserver*", "ca.*", "etcd/*", "front-proxy-*", "sa.*")),
)
"""Patterns for what the system or kubeadm provides on each control node, and for logs and sockets."""


def _without_defaults(live: Mapping[str, Any], defaults: Mapping[str, Any]) -> Document:
    """Return the fields that differ from their defaults, and are not empty."""
    own = {
        key: _without_defaults(value, defaults.get(key) or {}) if isinstance(value, Mapping) else value
        for key, value in live.items()
        if value != defaults.get(key) and key not in ("apiVersion", "kind")
    }
    return {key: value for key, value in own.items() if value not in (None, [], {})}


def _in_standard_pki(value: Any, folder: str) -> Any:
    """Respell the paths in the certificates' folder, to which Kubespray makes the standard one a link."""
    if isinstance(value, Mapping):
        return {key: _in_standard_pki(item, folder) for key, item in value.items()}
    if isinstance(value, list):
        return [_in_standard_pki(item, folder) for item in value]
    is_inside = isinstance(value, str) and f"{value}/".startswith(f"{folder}/")
    return PKI + value.removeprefix(folder) if is_inside else value


def _lost_lines(seen: Inspection, program: str) -> set[str]:
    """Return the lines of a static pod that kubeadm would drop, because someone has added them by hand."""
    lines: dict[str, set[str]] = {"-": set(), "+": set()}
    is_its_file = False
    for line in seen.texts["edits"].splitlines():
        if line.startswith("--- "):
            is_its_file = program in line
        elif is_its_file and line[:1] in lines:
            lines[line[0]].add(line[1:].strip().removeprefix("- ").strip("'\""))
    return lines["-"] - lines["+"]


def _with_edits(section: Document, seen: Inspection, program: str) -> Document:
    """Return a program's section with the flags and volumes that only its static pod has."""
    pod, lost = seen.static_pods[program], _lost_lines(seen, program)
    container = pod["containers"][0]
    added = [each.removeprefix("--").partition("=") for each in container["command"] if each in lost]
    flags = [
        each for each in section.get("extraArgs", ()) if each["name"] not in (name for name, *_ in added)
    ]
    flags += [{"name": name, "value": value if has_value else "true"} for name, has_value, value in added]

    volumes = {each["name"]: each for each in section.get("extraVolumes", ())}
    sources = {each["name"]: each["hostPath"] for each in pod.get("volumes", ()) if "hostPath" in each}
    for mount in container.get("volumeMounts", ()):
        source = sources.get(mount["name"])
        if source and f"path: {source['path']}" in lost:
            volumes[mount["name"]] = {
                **{key: mount[key] for key in ("name", "mountPath", "readOnly") if key in mount},
                "hostPath": source["path"],
                **({"pathType": source["type"]} if source.get("type") else {}),
            }
    return section | {"extraArgs": flags, "extraVolumes": list(volumes.values())}


def _flags_by_name(section: Document) -> None:
    """Turn a section's list of flags into a mapping, which is easier to read, unless a flag is repeated."""
    flags = section.get("extraArgs") or []
    if len(by_name := {each["name"]: each.get("value", "") for each in flags}) == len(flags):
        section["extraArgs"] = by_name


def _cluster_configuration(seen: Inspection) -> Document:
    config = copy.deepcopy({key: value for key, value in seen.cluster.items() if key not in _OWN_SETTINGS})
    for key, program in _PROGRAMS.items():
        config[key] = _with_edits(config.get(key) or {}, seen, program)
    for section in *(config[key] for key in _PROGRAMS), config.get("etcd", {}).get("local", {}):
        _flags_by_name(section)
    names = dict.fromkeys(config["apiServer"].get("certSANs", ()))
    config["apiServer"]["certSANs"] = [name for name in names if name != seen.endpoint[0]]
    if not seen.proxy:
        config["proxy"] = {"disabled": True}
    # Rackwright's default for the cluster's name is not kubeadm's.
    return _without_defaults(config, seen.defaults["ClusterConfiguration"] | {"clusterName": None})


def _kubelet_configuration(seen: Inspection) -> Document:
    """Return the kubelets' settings. Kubespray keeps them in a file, of which the cluster knows nothing."""
    is_kubeadms = seen.kubelet_flags.get("config") == "/var/lib/kubelet/config.yaml"
    live = seen.document("kubelet" if is_kubeadms else "kubelet_file")
    shared = {k: v for k, v in live.items() if v != seen.address and k != "containerRuntimeEndpoint"}
    return _without_defaults(shared, seen.defaults["KubeletConfiguration"] | {"clusterDNS": None})


def _shared_files(seen: Inspection, config: Document) -> list[str]:
    """Return the files that the control plane reads, and that a new control node would lack."""
    paths = []
    for section in (config.get(key, {}) for key in _PROGRAMS):
        flags = section.get("extraArgs", {})
        pairs = flags.items() if isinstance(flags, dict) else (each.values() for each in flags)
        paths += [value for name, value in pairs if name.endswith(("file", "config", "key", "authority"))]
        paths += [
            each["hostPath"]
            for each in section.get("extraVolumes", ())
            if each.get("readOnly") or each["hostPath"].startswith("/etc/")
        ]

    def is_shared(path: str) -> bool:
        return path.startswith("/") and not any(fnmatch(path, pattern) for pattern in _NOT_SHARED)

    found = seen.ask("files_below", *filter(is_shared, paths)).splitlines()
    return sorted(set(filter(is_shared, _in_standard_pki(found, seen.texts["pki"]))))


def kubeadm_settings(seen: Inspection) -> Document:
    """Return the settings of `Kubeadm` that describe the cluster."""
    networking = seen.cluster.get("networking", {})
    proxy = {
        key: value for key, value in seen.proxy.items() if key not in ("clusterCIDR", "hostnameOverride")
    }
    settings = {
        "version": seen.version,
        "pod_cidr": networking.get("podSubnet"),
        "service_cidr": networking.get("serviceSubnet"),
        "service_domain": networking.get("dnsDomain"),
        "cluster_configuration": _cluster_configuration(seen),
        "kubelet_configuration": _kubelet_configuration(seen),
        "kubelet_args": {k: v for k, v in seen.kubelet_flags.items() if k not in _FLAGS_OF_ONE_NODE},
        "kube_proxy_configuration": _without_defaults(proxy, seen.defaults["KubeProxyConfiguration"]),
    }
    settings = _in_standard_pki(settings, seen.texts["pki"])
    settings["shared_files"] = _shared_files(seen, settings["cluster_configuration"])
    return {key: value for key, value in settings.items() if value}


def _leaves(value: Any, path: str) -> Iterator[tuple[str, str]]:
    """Yield the path and the text of each value. The spellings that Pulumi's config allows count as one."""
    if isinstance(value, list) and path.endswith(".extraArgs"):
        yield from ((f"{path}.{each['name']}", str(each.get("value")).lower()) for each in value)
    elif isinstance(value, Mapping):
        for key, item in value.items():
            yield from _leaves(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, path)
    elif value not in (None, ""):
        yield path, str(value).lower()


def differences(live: Document, declared: Document) -> list[str]:
    """Return the paths of the settings that differ. Further `shared_files` may be declared."""
    have, want = set(_leaves(live, "")), set(_leaves(declared, ""))
    further = {each for each in want - have if each[0] == ".shared_files"}
    return sorted({path.removeprefix(".") for path, _ in (have ^ want) - further})
