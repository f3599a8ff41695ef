"""Memories outside the store: in the mirror, in packs and in spaces. It knows no bank."""
