"""`sidecar hook`: what an agent runs at each step of a conversation.

It runs hundreds of times a day, so on its usual path it imports no more than `json` and `socket` do.
That rules out `typing`, `pathlib`, `subprocess` and patterns compiled on import.
"""
