"""Picking out, from what was said in a conversation, the statements that will still matter in the next."""
