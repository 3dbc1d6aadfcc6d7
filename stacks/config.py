"""The running stack's config, as manifests see it."""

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

    def secret(self, key: str) -> pulumi.Output[object]:
        is_known = self._plain(key) not in (None, STAND_IN)
        return self._config.require_secret(key) if is_known else pulumi.Output.secret(UNKNOWN)

    def _plain(self, key: str) -> str | None:
        value: str | None = pulumi.runtime.config.get_config(self._config.full_key(key))
        return value
