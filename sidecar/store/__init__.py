"""Everything on disk, and all SQL. Knows nothing of ranking, git or protocols. Every call blocks."""
