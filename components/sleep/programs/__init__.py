"""The waker and the monitor, which run in pods. To stay small, they import only the standard library."""
