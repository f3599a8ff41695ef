"""`python -m sidecar.daemon HOME`, which clients run when no daemon answers."""

import gc
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path

from sidecar.client import system
from sidecar.client.home import Home
from sidecar.client.surroundings import find_a_home_folder
from sidecar.model.text import valid_unicode


def main() -> None:
    home = Home(sys.argv[1])
    # DuckDB takes the rest of a path after a question mark for options.
    if "?" in home.path or valid_unicode(home.path) != home.path:
        sys.exit("DuckDB cannot use a path that has a ? or is not UTF-8; set SIDECAR_HOME to another folder")
    os.umask(0o077)
    find_a_home_folder()
    ready = system.detach()

    def announce() -> None:
        with suppress(OSError):
            os.write(ready, b".")

    home.create()
    # Never released: the kernel does that last, once every file is closed.
    if not system.FileLock(home.daemon_lock).acquire(1.0):
        announce()
        return
    Path(home.pid).write_text(str(os.getpid()), "ascii")
    system.allow_more_files()
    # DuckDB tries to import pandas for each bound value: slow if it is absent, 50 MB if it is not.
    sys.modules["pandas"] = None  # type: ignore[assignment]
    # Background threads give way to a waiting request after 1 ms, not the usual 5.
    sys.setswitchinterval(0.001)
    # At the usual 700, a fifth of the time taken to import the front ends goes on looking for garbage.
    gc.set_threshold(20_000)

    import anyio

    from sidecar.daemon.lifecycle import Daemon
    from sidecar.daemon.log import start_logging

    start_logging(home)
    try:
        anyio.run(Daemon(home).run, announce)
    except Exception as error:
        logging.getLogger("sidecar.daemon").exception("the daemon failed")
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
    # A normal exit would wait for a download that was abandoned.
    os._exit(0)


if __name__ == "__main__":
    main()
