"""sidecar alone, on real text: how speed and memory hold as a store grows, while it is busy, and idle."""
