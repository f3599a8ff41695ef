"""How well restatements and reversals are told from memories that are both true."""
