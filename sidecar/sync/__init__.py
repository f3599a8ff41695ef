"""Memories outside the store: the Markdown mirror's files, and how they came. It knows no bank."""
