"""The process: its start, its Lease, its threads and its probes."""
