"""Replication through a shared folder or object store. Knows nothing of banks, or of when to run."""
