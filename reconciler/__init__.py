"""The daemon: watch, queue, converge, report. It names no kind."""
