"""The daemon: it watches, queues, applies and reports. It names no kind."""
