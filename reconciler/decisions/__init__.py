"""Pure functions that decide what to write, delete and report. They send no request."""
