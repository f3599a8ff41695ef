"""Agents side by side in one project: who is there, their leases and signals, and claims on tasks."""
