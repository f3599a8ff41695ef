"""Checking memories against the code in each working tree."""
