"""What the daemon watches, and its work queue."""
