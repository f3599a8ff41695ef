"""Writing sidecar into other tools' settings, and taking it out again. It knows nothing of the daemon."""
