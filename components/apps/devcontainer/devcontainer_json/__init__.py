"""Reads a devcontainer.json, as the containers.dev specification defines it."""
