"""Reading what a rule says of commands. Wording that is not understood in full forbids nothing."""
