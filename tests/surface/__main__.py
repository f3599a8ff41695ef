"""`python -m tests.surface`, a step of `./dev docs`. It only ever adds to the snapshot."""

import sys

from tests.surface.parts import surface
from tests.surface.terms import extend

if broken := extend(surface()):
    sys.exit("\n".join(["These would break what users rely on:", *map(": ".join, broken.items())]))
