"""The one process that owns the stores and the model: its life, its listener and its log."""
