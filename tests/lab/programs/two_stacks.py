"""Runs one program as two stacks, one after the other in this process, and prints what it saw as JSON."""

import gc
import json
import signal
import sys
from pathlib import Path

import pulumi
from pulumi import automation

from rackwright import Bastion, ConfigError, tune_runtime
from rackwright.clouds import ExistingHosts
from rackwright.state import node_records

HOSTS, KEY = json.loads(sys.argv[1]), Path(sys.argv[2])
seen = {"previous_nodes": [], "earlier_errors": []}


def program(node, allow_from="0.0.0.0/0"):
    def declare():
        tune_runtime()
        seen["previous_nodes"].append(list(node_records.previous()))
        seen["earlier_errors"].append(ConfigError.latest)
        cloud = ExistingHosts("site", hosts={node: HOSTS[node]}, ssh={"private_key": KEY})
        pulumi.export("address", Bastion("gate", cloud=cloud, node=node, allow_from=[allow_from]).address)

    return declare


def process_settings():
    return gc.get_threshold(), signal.getsignal(signal.SIGINT)


before = process_settings()
stacks = {node: automation.create_stack(node, "inline", program(node)) for node in HOSTS}
for node, stack in stacks.items():
    seen[node] = {"address": stack.up().outputs["address"].value}
    try:
        stack.preview(program=program(node, allow_from="everyone"))
    except automation.CommandError as error:
        seen[node]["refusal"] = str(error)
for node, stack in stacks.items():
    seen[node]["changes"] = sorted(stack.preview().change_summary)
    stack.destroy()
print(json.dumps(seen | {"is_process_unchanged": process_settings() == before}, default=str))
