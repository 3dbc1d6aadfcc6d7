"""The stages of one reconcile."""
