"""Backs up an app's volume with restic, and restores it. Any kind whose spec is a `BackupSpec` gets this."""
