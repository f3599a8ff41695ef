"""Keeping memories and their Markdown files level."""
