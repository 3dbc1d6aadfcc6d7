"""Stops an idle app's pods, and starts them again for the next connection."""
