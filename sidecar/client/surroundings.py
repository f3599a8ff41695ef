"""Making every process alike, whatever locale and environment it was started in."""

import os
import sys

from sidecar.client import system


def settle_in(*, passes_arguments_on: bool) -> None:
    """May start the program over, so call it before reading any input.

    Agents and editors spell paths in UTF-8 whatever the locale, and so must whoever hands one to the daemon.
    """
    if sys.getfilesystemencoding() != "utf-8" and "utf8" not in sys._xoptions:
        given = system.own_arguments()
        start = len(given) - len(sys.argv) + 1
        words = given[start:] if passes_arguments_on else map(_in_utf8, given[start:], sys.argv[1:])
        system.run_again([b"-Xutf8", *given[:start], *words])
    system.print_as_the_terminal_reads()
    find_a_home_folder()


def find_a_home_folder() -> None:
    """A user with no HOME and no account gets what Docker gives, or `~` would be a folder in the project."""
    if os.path.expanduser("~") == "~":
        os.environ["HOME"] = os.environ["USERPROFILE"] = os.path.abspath(os.sep)


def _in_utf8(argument: bytes, as_the_locale_reads_it: str) -> bytes:
    """A path keeps its bytes, and so does what is UTF-8 already."""
    try:
        argument.decode()
    except UnicodeDecodeError:
        if not os.path.lexists(argument):
            return as_the_locale_reads_it.encode(errors="surrogateescape")
    return argument
