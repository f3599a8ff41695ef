"""Giving a model's client a memory. Nothing that goes wrong in here may reach the program's own call."""
