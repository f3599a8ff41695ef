"""The parsers written here, on generated input. Each `@example` is something that a run once found.

`FUZZ_EXAMPLES=5000 ./dev test tests/fuzz` tries that many on each test, and other ones each time.
"""
