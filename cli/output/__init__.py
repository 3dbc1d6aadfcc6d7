"""Formats results for a terminal or a pull request comment."""
