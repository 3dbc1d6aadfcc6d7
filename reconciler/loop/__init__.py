"""The loop and its stages. Start at `reconciling.py`."""
