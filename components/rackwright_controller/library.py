"""The shell scripts of the `rackwright` package, which hosts run on themselves."""

from functools import cache
from pathlib import Path

# Importing that package would load Pulumi, which takes seconds.
_FOLDER = Path(__file__).parent.with_name("rackwright")

HOST_LIBRARY = ("remote/scripts/host.sh", "remote/scripts/packages.sh", "remote/scripts/sources.sh")
"""What a script needs to write files and install packages, as it can in a `Step`."""

# Stored requests, node records and users' calls of `Script.packaged` name scripts by their earlier paths.
_MOVED_FOLDERS = {
    "backup": ["services/backup/scripts"],
    "certificates": ["services/certificates/scripts"],
    "clouds/existing": ["clouds/existing/scripts"],
    "clouds/libvirt": ["clouds/libvirt/scripts"],
    "clouds/openstack": ["clouds/openstack/scripts"],
    "dns": ["services/dns/scripts"],
    "endpoints": ["cluster/endpoints/scripts"],
    "installer": ["clouds/installer/scripts"],
    "kubeadm/scripts": ["distributions/kubeadm/scripts"],
    "kubernetes": ["distributions/kubernetes/scripts"],
    "kubespray/scripts": ["distributions/kubespray/scripts"],
    "nfs": ["services/nfs/scripts"],
    "openshift/scripts": ["distributions/openshift/scripts", "addons/openshift/scripts"],
    "salt/scripts": ["services/salt/scripts"],
    "scripts": ["remote/scripts"],
    "status": ["cli/status/scripts"],
    "swarm/scripts": ["distributions/swarm/scripts", "addons/swarm/scripts"],
}


@cache
def script(path: str) -> str:
    """Return the text of a file of the `rackwright` package, by its present path or by an earlier one."""
    folder, _, name = path.rpartition("/")
    moved = (_FOLDER / each / name for each in _MOVED_FOLDERS.get(folder, ()))
    file = next(filter(Path.exists, moved), _FOLDER / path)
    return file.read_text(encoding="utf-8")


def kubeadm_scripts(*names: str) -> list[str]:
    """Return the paths of these scripts of the kubeadm distribution."""
    return [f"distributions/kubeadm/scripts/{name}.sh" for name in names]
