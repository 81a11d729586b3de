"""One bare command of pulumi-command, with the arguments that the config holds."""

import pulumi
from pulumi_command import local, remote

config = pulumi.Config()
arguments = config.require_object("arguments")
if "hidden" in arguments:
    arguments["stdin"] = pulumi.Output.secret("-".join(arguments.pop("hidden")))
if "awaited" in arguments:
    arguments["triggers"] = [
        pulumi.Output.secret(local.Command(arguments.pop("awaited"), create="true").stdout)
    ]
command = (remote if "connection" in arguments else local).Command("work", **arguments)
pulumi.export("stdout", command.stdout)
