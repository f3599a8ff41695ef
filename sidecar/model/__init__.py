"""The types every other layer shares. No I/O, and no knowledge of storage or protocols."""
