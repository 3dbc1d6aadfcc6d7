"""Runs Pulumi in worker processes."""
