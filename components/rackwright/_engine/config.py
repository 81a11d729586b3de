"""Lists a stack's config. `pulumi.Config` can only look up a key whose name is known."""

from rackwright._engine.contract import needed_to

_PURPOSE = "list the stack's config"


def all_config() -> dict[str, str]:
    """Return every config value as text, by its full key."""
    with needed_to(_PURPOSE):
        from pulumi.runtime.config import CONFIG, get_config_env
    return {**get_config_env(), **CONFIG.get()}


def is_secret_key(full_key: str) -> bool:
    """Return whether the value of this top-level key is a secret, or has one in it."""
    with needed_to(_PURPOSE):
        from pulumi.runtime.config import is_config_secret
    return is_config_secret(full_key)
