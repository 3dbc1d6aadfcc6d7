"""Reads chart repositories, and stores and serves a mirror. Imports neither Pulumi nor Kubernetes."""
