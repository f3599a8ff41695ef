"""Keeping memories true and tidy, by hand and unasked, and forgetting them."""
