"""Readers of what other tools and people have written down. None writes to what it reads."""
