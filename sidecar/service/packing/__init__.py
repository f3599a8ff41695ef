"""Making packs, and adding other people's."""
