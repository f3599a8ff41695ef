"""Killing real daemons in the midst of their work, and checking what the next one finds."""
