"""The running stack's config, as manifests see it."""

from typing import Any

import pulumi
from pulumi.output import UNKNOWN

from upkeep.loader.from_config import STAND_IN


class EncryptedConfig:
    def __init__(self) -> None:
        self._config = pulumi.Config()

    def text(self, key: str) -> str | None:
        value = self._plain(key)
        if value is None:
            message = f"the stack's config has no {key}; set it: pulumi config set --secret {key}"
            # A fork's pull request is previewed without the team's secrets.
            if not pulumi.runtime.is_dry_run():
                raise LookupError(message)
            pulumi.log.warn(message)
        return None if value == STAND_IN else value

    def value(self, key: str) -> pulumi.Output[Any]:
        if (text := self._plain(key)) in (None, STAND_IN):
            return pulumi.Output.secret(UNKNOWN)
        is_secret = pulumi.runtime.is_config_secret(self._config.full_key(key))
        return pulumi.Output.secret(text) if is_secret else pulumi.Output.from_input(text)

    def _plain(self, key: str) -> str | None:
        value: str | None = pulumi.runtime.config.get_config(self._config.full_key(key))
        return value
