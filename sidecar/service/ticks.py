"""One beat for all that is polled. Waking costs an idle daemon more than what it then looks at."""

import math

import anyio


def next_tick() -> float:
    """On the event loop's clock, and at most a second away."""
    return math.floor(anyio.current_time() + 0.01) + 1.0  # A timer can fire a little early.


async def tick() -> None:
    await anyio.sleep_until(next_tick())
