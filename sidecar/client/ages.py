"""Writing ages as people read them."""

import time

UNITS_S = {"y": 365 * 86400, "mo": 30 * 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60}


def age_of(time_s: float, now_s: float) -> str:
    seconds = now_s - time_s
    if seconds < -60:
        return time.strftime("%Y-%m-%d", time.gmtime(time_s))
    for unit, unit_s in UNITS_S.items():
        if seconds >= unit_s * (2 if unit in ("y", "mo", "w") else 1):
            return f"{int(seconds // unit_s)}{unit} ago"
    return "just now"
