"""One Step on a host that the config describes."""

import pulumi

from rackwright.remote import Host, Script, Step, step

step._DIAL_ATTEMPTS = 3  # the plugin retries even a wrong host key, for a minute in all

config = pulumi.Config()
key = config.get_secret("key")


def host(name, via=None):
    entry = config.get_object(name)
    return entry and Host(name=name, id=name, private_key=key, via=via, **{"user": "root"} | entry)


script = Script(
    config.require("script"), {"TEXT": config.get("text") or "", "HIDDEN": config.get_secret("hidden") or ""}
)
work = Step(
    "work", host("node", via=host("jump")), script, secret_result=bool(config.get_bool("secret_result"))
)
pulumi.export("result", work.stdout)
