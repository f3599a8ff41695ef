"""Keeping banks level with their spaces: what is shared, and when."""
