"""The commands. Data goes to standard output; notices, progress and errors go to standard error."""
