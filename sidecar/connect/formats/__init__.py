"""Editing one value of a settings file, and leaving every other byte as it is. It knows no tool."""
