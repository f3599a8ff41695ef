"""From what happened, or was said, to memories that are fit to store. Writes nothing itself."""
