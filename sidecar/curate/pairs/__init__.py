"""Whether a later memory restates an earlier one, reverses it, or leaves it true."""
