"""The one API that every front end calls. Knows no MCP, LSP or command line."""
