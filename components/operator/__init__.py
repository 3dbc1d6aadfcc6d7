"""The daemon's own installation in a cluster."""
