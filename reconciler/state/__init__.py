"""Where each stack's state is kept."""
