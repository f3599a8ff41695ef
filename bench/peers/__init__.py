"""sidecar beside the memory servers on PyPI: one MCP client, the same data and the same model."""
