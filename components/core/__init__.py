"""The values that pass between a kind and upkeep."""
