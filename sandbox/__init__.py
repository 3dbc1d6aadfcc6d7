"""Obtains the programs that upkeep runs, and runs a local cluster."""
