"""A pack as files: its format, and reading, fetching and writing one. Runs in the command's own process."""
