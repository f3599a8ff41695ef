"""Serving editors: their saves and errors in, and hints and annotations out."""
