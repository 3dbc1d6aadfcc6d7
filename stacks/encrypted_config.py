"""The running stack's config, as manifests see it."""

import pulumi
from pulumi.output import UNKNOWN


class EncryptedConfig:
    def __init__(self) -> None:
        self._config = pulumi.Config()

    def text(self, key: str) -> str | None:
        value: str | None = pulumi.runtime.config.get_config(self._config.full_key(key))
        if value is None:
            message = f"the stack's config has no {key}; set it: pulumi config set --secret {key}"
            # A fork's pull request is previewed without the team's secrets.
            if not pulumi.runtime.is_dry_run():
                raise LookupError(message)
            pulumi.log.warn(message)
        return value

    def secret(self, key: str) -> pulumi.Output[object]:
        value = self._config.get_secret(key)
        return pulumi.Output.secret(UNKNOWN) if value is None else value
