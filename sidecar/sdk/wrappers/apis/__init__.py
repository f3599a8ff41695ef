"""The providers' wire formats. Each module is a `history.Api`."""
