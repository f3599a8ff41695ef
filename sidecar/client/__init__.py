"""What runs in a thin client: finding, starting and talking to the daemon, and redaction.

Standard library only, and no other layer of sidecar, so that a client starts in milliseconds.
"""
