"""KubeSphere's names for the catalog's types, labels and objects."""

import hashlib

from upkeep.components.schema.fields import OBJECT_NAME, Format
from upkeep.kube.types import Api

GROUP = "application.kubesphere.io"
REPO = Api(GROUP, "v2", "Repo", "repos", namespaced=False)
APPLICATION = Api(GROUP, "v2", "Application", "applications", namespaced=False)
VERSION = Api(GROUP, "v2", "ApplicationVersion", "applicationversions", namespaced=False)
RELEASE = Api(GROUP, "v2", "ApplicationRelease", "applicationreleases", namespaced=False)
WORKSPACE = Api("tenant.kubesphere.io", "v1beta1", "WorkspaceTemplate", "workspacetemplates", namespaced=False)

REPO_LABEL = f"{GROUP}/repo-name"
APP_LABEL = f"{GROUP}/app-id"
WORKSPACE_LABEL = "kubesphere.io/workspace"
ALIAS = "kubesphere.io/alias-name"

# An Application's name, up to 15 characters longer, is also a label's value.
REPO_NAME = Format(OBJECT_NAME.pattern, "at most 48 lower-case letters, digits, '-' and '.'", 48)


def short_name(chart: str) -> str:
    # Character by character, as Go does: no final sigma, and no letter that turns into two.
    lowered = "".join(character.lower()[0] for character in chart)
    if OBJECT_NAME.fits(lowered) and len(lowered) <= 14:
        return lowered
    return hashlib.md5(lowered.encode(), usedforsecurity=False).hexdigest()[:10]


def version_name(version: str) -> str:
    if OBJECT_NAME.fits(version):
        return version
    return hashlib.sha1(version.encode(), usedforsecurity=False).hexdigest()[:12]
