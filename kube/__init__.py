"""Finding a cluster and talking to it."""
