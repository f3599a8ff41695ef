"""Serving agents' hooks: learning from each step, and telling an agent what bears on it."""
