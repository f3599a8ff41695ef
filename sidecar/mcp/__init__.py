"""The MCP front end, for agents. It translates, and holds no logic."""
