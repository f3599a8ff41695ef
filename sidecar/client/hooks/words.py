"""Telling a person's or an agent's own words from what was injected, and hearing "don't remember this"."""

import re


def own_words(text: str) -> str:
    """The text without what sidecar or the host put into it."""
    return re.sub(r"(?s)<(sidecar-memory|hook_context)>.*?(?:</\1>|\Z)", "", text).strip()


def opts_out(prompt: str) -> bool:
    """Whether the user asks for this turn to be kept out of memory."""
    return bool(re.search(r"(?i)\bdo(?:n['’]?t| not) remember this\b", prompt))
