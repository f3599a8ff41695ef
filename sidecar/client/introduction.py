"""What the MCP server says of itself, for a forwarder to say while the daemon is still starting.

Some hosts give a server one second to list its tools. `./dev docs` takes the answers down from the
real server, and a test holds these equal to its own.
"""

import json
import os

from sidecar.client.transport import Message

ANSWERS = os.path.join(os.path.dirname(__file__), "introduction.json")
VERSION_KEY = "io.modelcontextprotocol/protocolVersion"
CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities"
_LISTS = ("prompts", "resources", "tools")


class Introduction:
    """One client's. As in the SDK, its first request chooses the handshake protocol or the stateless one."""

    def __init__(self) -> None:
        with open(ANSWERS, "rb") as file:
            self._answers = json.load(file)
        self._is_stateless: bool | None = None
        self._has_shaken_hands = False
        self._listed: set[str] = set()

    def withdraw(self) -> list[str]:
        """For a daemon of another install. Returns the notifications that have the client ask it anew."""
        self._answers["lists"], self._answers["stateless"] = {}, {}
        return [f"notifications/{kind}/list_changed" for kind in sorted(self._listed)]

    def answer(self, method: str, params: object) -> Message | None:
        """Must be asked of every request. None for any that the server might answer otherwise."""
        match params:
            case {"_meta": dict(meta), **rest} if VERSION_KEY in meta and method != "initialize":
                if self._is_stateless is None:
                    self._is_stateless = True
                return self._stateless(method, meta) if self._is_stateless and not rest else None
        if self._is_stateless:
            return None
        self._is_stateless = False
        if method == "initialize":
            return self._shake_hands(params)
        if method.endswith("/list") and (kind := method.partition("/")[0]) in _LISTS:
            self._listed.add(kind)
        is_plain = params is None or (isinstance(params, dict) and params.keys() <= {"_meta"})
        return self._answers["lists"].get(method) if self._has_shaken_hands and is_plain else None

    def _shake_hands(self, params: object) -> Message | None:
        match params:
            case {
                "protocolVersion": str(version),
                "capabilities": dict(capabilities),
                "clientInfo": {"name": str(), "version": str()},
            } if all(isinstance(capability, dict) for capability in capabilities.values()):
                self._has_shaken_hands = True
                usual: Message = self._answers["initialize"]
                return usual | {"protocolVersion": version} if version in self._answers["versions"] else usual
        return None

    def _stateless(self, method: str, meta: Message) -> Message | None:
        """These answers are kept as what they add to the handshake protocol's."""
        added = self._answers["stateless"].get(str(meta[VERSION_KEY]), {}).get(method)
        if added is None or not isinstance(meta.get(CAPABILITIES_KEY), dict):
            return None
        return {**self._answers["lists"].get(method, {}), **added}
