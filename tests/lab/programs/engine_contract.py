"""Uses each undocumented part of Pulumi that the library relies on, and prints what it saw as JSON."""

import json

import pulumi
from pulumi import Output, automation
from pulumi_command import local

from rackwright._engine import config, outputs
from rackwright._engine.run import per_run
from rackwright._engine.secrecy import keep_secret
from rackwright._engine.stack_traces import without_stack_traces
from rackwright._engine.state import read_state

runs = []


def program():
    seen = {"per_run_before": list(per_run(list))}
    runs.append(seen)
    per_run(list).append("kept")
    seen["per_run_after"] = per_run(list)
    seen["state"] = {urn.rpartition("::")[2]: decode() for urn, decode in read_state().items()}
    seen["config"] = {key: [text, config.is_secret_key(key)] for key, text in config.all_config().items()}

    keep_secret(["hush-hush"])
    with without_stack_traces():
        pulumi.Stash("concealed", input="says hush-hush")
    pulumi.export("concealed", "says hush-hush")
    stash = pulumi.Stash("record", input={"count": 1, "key": Output.secret("private")})
    seen["waited_for"] = outputs.wait_for(stash.urn).rpartition("::")[2]
    stdout = local.Command("echo", create="printf made").stdout

    async def look_inside():
        for name, output in ("stdout", stdout), ("secret", Output.secret("private")):
            ways = outputs.value_of, outputs.is_known, outputs.is_secret
            seen[name] = [await way(output) for way in ways]

    pulumi.export("looked", Output.from_input(look_inside()))


stack = automation.create_stack("contract", "contract", program)
stack.set_config("plain", automation.ConfigValue("text"))
stack.set_config("token", automation.ConfigValue("hush-hush", secret=True))
stack.preview()
stack.up()
stack.preview()
stored = {each["urn"].rpartition("::")[2]: each for each in stack.export_stack().deployment["resources"]}
secrecy = {
    "input": stored["concealed"]["inputs"]["input"],
    "output": stored["contract-contract"]["outputs"]["concealed"],
}
traced = [name for name in ("concealed", "record") if "stackTrace" in stored[name]]
print(json.dumps({"runs": runs, "secrecy": secrecy, "traced": traced}))
