"""The LSP front end, for editors. It translates, and holds no logic."""
