"""The HTTP front end and the viewer: decode, call the service, encode. Knows no SQL and no MCP."""
