"""Evaluations that are not shipped. Run one with `./dev bench NAME`."""
