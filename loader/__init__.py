"""Reads manifests from files and folders."""
