"""The user and groups that upkeep gives a pod, unless the platform picks them."""

from pydantic import Field

from upkeep.components.schema.fields import Image
from upkeep.components.schema.model import SnakeModel
from upkeep.components.workloads.pods import UPKEEP_IMAGE
from upkeep.kube.types import Json


class IdentitySettings(SnakeModel):
    # With their aliases, since a kind's own settings may be in camelCase.
    platform_user: bool = Field(False, alias="platform_user")
    """Leaves out the user and group IDs that upkeep would choose, since OpenShift admits only its own."""

    def ids(self, **ids: int) -> Json:
        """Returns upkeep's choice for a security context, such as `runAsUser=1000`, or nothing."""
        return {} if self.platform_user else ids


class ToolsSettings(IdentitySettings):
    tools_image: Image = Field(UPKEEP_IMAGE, alias="tools_image")
    """upkeep's own image, for the programs that it brings to users' pods."""
