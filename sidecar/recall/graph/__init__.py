"""The knowledge graph: what memories name, and how those things are linked."""
