"""A year of work on one project, played to the service under a clock of its own."""
