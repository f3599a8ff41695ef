"""Editing episodes, replayed through `sidecar lsp` to score which fixes are kept and which hints are given.

The labels say what a programmer would want kept. Nothing here may know how sidecar decides, and no episode
or label is changed to suit a result. `script.py` gives the format, and `record.py` makes the traces.
"""
