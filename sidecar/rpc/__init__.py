"""The JSON-RPC front end that the command line calls. It translates, and holds no logic."""
