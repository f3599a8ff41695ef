"""Long-term memory for AI coding assistants. Imports nothing, so that thin clients start fast."""

__version__ = "0.1.0"
