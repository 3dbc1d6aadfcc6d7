"""The settings for pods: their access to the node, their user and groups, and upkeep's own image."""

from typing import Any

from pydantic import Field, model_validator

from upkeep.components.schema.fields import Image
from upkeep.components.schema.model import Model, SnakeModel
from upkeep.components.workloads.pods import UPKEEP_IMAGE
from upkeep.kube.types import Json


class PodSettings(SnakeModel):
    """Every kind's settings have these fields."""

    # With their aliases, since a kind's own settings may be in camelCase.
    allow_host_access: bool = Field(False, alias="allow_host_access")
    """Lets a pod be privileged, mount the node's folders, use its network and so on."""

    @model_validator(mode="before")
    @classmethod
    def _take_a_kinds_own(cls, data: Any) -> Any:
        """Accepts an instance of the class that a kind was given, which lacks these fields."""
        return dict(data) if isinstance(data, Model) else data


class IdentitySettings(PodSettings):
    platform_user: bool = Field(False, alias="platform_user")
    """Leaves out the user and group IDs that upkeep would choose, since OpenShift admits only its own."""

    def ids(self, **ids: int) -> Json:
        """Returns upkeep's choice for a security context, such as `runAsUser=1000`, or nothing."""
        return {} if self.platform_user else ids


class ToolsSettings(IdentitySettings):
    tools_image: Image = Field(UPKEEP_IMAGE, alias="tools_image")
    """upkeep's own image, for the programs that it brings to users' pods."""
