"""The static program: `pulumi up` over the manifests in stacks/<stack name>/."""

from upkeep.stacks import deploy

deploy()
