"""Obtaining the programs that upkeep runs, and a local cluster to run them against."""
