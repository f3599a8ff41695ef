"""Finding, downloading and running the embedding model. Knows nothing of memories. Every call blocks."""
