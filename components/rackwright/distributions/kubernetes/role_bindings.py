"""Binds the groups of an OpenID Connect issuer to ClusterRoles."""

from pulumi import ResourceOptions

from rackwright.distributions.kubernetes.admin import Admin
from rackwright.distributions.kubernetes.security import Oidc
from rackwright.remote.meaning import Meaning
from rackwright.state.history import digest


def bind_groups(admin: Admin, cluster: str, oidc: Oidc | None) -> None:
    """Declare the steps that keep a cluster's bindings in line with `oidc.groups`."""
    if not (oidc and oidc.groups):
        return
    groups_by_role: dict[str, list[str]] = {}
    for group, roles in sorted(oidc.groups.items()):
        for role in roles:
            groups_by_role.setdefault(role, []).append(oidc.prefix + group)
    name, options = f"{cluster}:oidc-groups", ResourceOptions(parent=admin.control_plane)
    meaning = Meaning(delete="takes the roles of the OIDC groups away", risky=["delete"])
    removal = admin.removal(name, admin.request("kubernetes.bind", groups_by_role={}), meaning, options)
    changes = "changes which roles the OIDC groups have"
    admin.step(
        name,
        admin.request("kubernetes.bind", groups_by_role=groups_by_role),
        digest(groups_by_role),
        Meaning(create=changes, again=changes, risky=["create", "again"]),
        options.merge(ResourceOptions(depends_on=[removal])),
    )
