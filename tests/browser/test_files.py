import re
from pathlib import Path

import sidecar.web

STATIC = Path(sidecar.web.__file__).resolve().with_name("static")


def test_the_page_preloads_just_what_it_imports_at_once():
    needed, unread = set(), [STATIC / "main.js"]
    while unread:
        module = unread.pop()
        names = re.findall(r'^import [^;]* from "(.+)";', module.read_text("utf-8"), re.MULTILINE)
        found = {(module.parent / name).resolve() for name in names} - needed
        needed |= found
        unread += found
    preloaded = re.findall(r'modulepreload" href="/static/(.+)"', (STATIC / "index.html").read_text("utf-8"))
    assert needed and {STATIC / name for name in preloaded} == needed
