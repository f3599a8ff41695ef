"""Reading the new commits of each clone that is in use."""
