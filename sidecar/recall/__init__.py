"""From a query to ranked summaries and briefs. Reads stores and indexes, and never changes a memory."""
