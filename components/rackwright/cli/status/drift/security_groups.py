"""Compares the rules of the stack's security groups. It needs the OpenStack SDK."""

from collections.abc import Iterator
from typing import Any

import openstack
from keystoneauth1.exceptions import ClientException
from openstack.exceptions import SDKException

from rackwright.cli.status.declared import Declared, Stored
from rackwright.cli.status.drift.model import Difference, Remedy, Result, Unchecked
from rackwright_controller.errors import Failure

_RULE = "openstack:networking/secGroupRule:SecGroupRule"
_ERRORS = SDKException, ClientException, OSError


def _connect(group: Stored) -> Any:
    region = {"region_name": group.outputs["region"]} if group.outputs.get("region") else {}
    return openstack.connect(api_timeout=20, **region)


def _is_neutrons_own(rule: dict[str, Any]) -> bool:
    """Whether this is one of the two rules with which a new group lets all traffic out."""
    limits = "protocol", "remote_group_id", "remote_ip_prefix"
    return rule["direction"] == "egress" and not any(rule.get(each) for each in limits)


def _described(rule: dict[str, Any]) -> str:
    ports = "-".join(
        dict.fromkeys(str(rule[each]) for each in ("port_range_min", "port_range_max") if rule[each])
    )
    traffic = "/".join(filter(None, (ports, rule["protocol"]))) or "all traffic"
    peer = rule["remote_ip_prefix"] or rule["remote_group_id"] or "anywhere"
    return f"{traffic} {'from' if rule['direction'] == 'ingress' else 'to'} {peer}"


def _deletion(group: Stored, rule: dict[str, Any]) -> Remedy:
    def delete(_: object) -> None:
        try:
            with _connect(group) as cloud:
                cloud.network.delete_security_group_rule(rule["id"])
        except _ERRORS as error:
            raise Failure(f"OpenStack keeps the rule: {error}", "Check the login's rights") from None

    return Remedy(f"delete the rule for {_described(rule)} from {group.outputs['name']}", delete)


def compare(stack: Declared, group: Stored) -> Iterator[Result]:
    """Yield the rules that have been added to a group outside this stack, and those that are gone."""
    name = group.outputs["name"]
    try:
        with _connect(group) as cloud:
            live = {
                each["id"]: each for each in cloud.network.get_security_group(group.id).security_group_rules
            }
    except _ERRORS as error:
        yield Unchecked("security-group", name, f"OpenStack does not show it: {error}")
        return
    declared = {each.id: each for each in stack.of_type(_RULE) if each.outputs["securityGroupId"] == group.id}
    for key, rule in live.items():
        if key not in declared and not _is_neutrons_own(rule):
            text = f"it allows {_described(rule)}, which the stack does not declare"
            yield Difference("security-group", name, text, _deletion(group, rule))
    for key, stored in declared.items():
        if key not in live:
            remedy = Remedy(f"create the rule {stored.name} again", refresh=[stored.urn])
            yield Difference("security-group", name, f"its rule {stored.name} has been deleted", remedy)
