"""The two Pulumi programs: a folder of manifests, and one object."""
