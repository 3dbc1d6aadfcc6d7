"""The five built-in kinds."""
