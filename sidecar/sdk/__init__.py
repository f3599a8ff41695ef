"""Sidecar for Python programs: typed clients, and wrappers that give a model's client a memory.

It runs in someone else's process, so it loads neither the store, the model nor a provider's package.
Only the names below are public.
"""

from sidecar.model.errors import Conflict, InvalidInput, NoProject, NotFound, SidecarError
from sidecar.model.memory import Kind, Memory, Scope, Source, State
from sidecar.model.requests import ConversationStep
from sidecar.model.results import Brief, Captured, Fetched, Forgotten, Hit, Listed, Recalled, Status, Written
from sidecar.sdk.client import AsyncClient, Client, Unavailable
from sidecar.sdk.wrappers.wrapping import wrap_anthropic, wrap_openai

__all__ = [
    "AsyncClient",
    "Brief",
    "Captured",
    "Client",
    "Conflict",
    "ConversationStep",
    "Fetched",
    "Forgotten",
    "Hit",
    "InvalidInput",
    "Kind",
    "Listed",
    "Memory",
    "NoProject",
    "NotFound",
    "Recalled",
    "Scope",
    "SidecarError",
    "Source",
    "State",
    "Status",
    "Unavailable",
    "Written",
    "wrap_anthropic",
    "wrap_openai",
]
