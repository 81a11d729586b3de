"""Finds the OpenShift cluster that an add-on is for."""

from rackwright.config import refuse
from rackwright.control_plane import ControlPlane
from rackwright.distributions.openshift.provisioner import OpenShiftProvisioner


def provisioner_of(control_plane: ControlPlane, path: str) -> OpenShiftProvisioner:
    """Return the control plane's provisioner. Refuse the add-on at `path` if the cluster is not OpenShift."""
    provisioner = control_plane.builder.provisioner
    if not isinstance(provisioner, OpenShiftProvisioner):
        refuse(f"{path}.control_plane", "this is for OpenShift. Leave it out")
    return provisioner
