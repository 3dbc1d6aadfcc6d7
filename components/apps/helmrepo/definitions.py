"""The schemas of Application and ApplicationVersion. KubeSphere sets more fields than a sync does."""

from pydantic import Field

from upkeep.components.apps.helmrepo.names import APP_LABEL, APPLICATION, REPO_LABEL, WORKSPACE_LABEL
from upkeep.components.kinds.crd import generated_definition
from upkeep.components.schema.model import Model
from upkeep.kube.types import Api, Json


class _Described(Model):
    app_type: str | None = None
    app_home: str | None = None
    icon: str | None = None


class ResourceType(Model):
    group: str | None = Field(None, alias="Group")
    version: str | None = Field(None, alias="Version")
    resource: str | None = Field(None, alias="Resource")
    name: str | None = Field(None, alias="Name")
    description: str | None = Field(None, alias="Desc")
    parent_node: str | None = Field(None, alias="ParentNode")


class ApplicationSpec(_Described):
    """A chart of a Repo."""

    abstraction: str | None = None
    attachments: list[str] = []
    resources: list[ResourceType] = []


class ApplicationStatus(Model):
    state: str | None = None
    update_time: str


class Maintainer(Model):
    name: str | None = None
    email: str | None = None
    url: str | None = None


class VersionSpec(_Described):
    """One version of a chart."""

    version_name: str
    digest: str | None = None
    pull_url: str | None = None
    created: str | None = None
    maintainer: list[Maintainer] = []


class VersionStatus(Model):
    state: str | None = None
    updated: str | None = None
    message: str | None = None
    user_name: str | None = None


def label_path(key: str) -> str:
    return ".metadata.labels." + key.replace(".", r"\.")


def definition(api: Api) -> Json:
    origin = {"Repo": label_path(REPO_LABEL), "Workspace": label_path(WORKSPACE_LABEL)}
    condition = {"AppType": ".spec.appType", "State": ".status.state"}
    if api == APPLICATION:
        return generated_definition(api, ApplicationSpec, ApplicationStatus, ["app"], origin | condition)
    columns = origin | {"App": label_path(APP_LABEL)} | condition
    return generated_definition(api, VersionSpec, VersionStatus, ["appver"], columns)
