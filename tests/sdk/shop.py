"""An install whose conversations can be read back."""

import json
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil

from tests.helpers import Install, wait_for

RULE = "Use pnpm, never npm"


class Shop(Install):
    def get(self, path):
        served = self.call("view")
        api = urlsplit(served["api"])
        with closing(HTTPConnection(api.netloc)) as connection:
            connection.request("GET", api.path + path, headers={"Authorization": f"Bearer {served['token']}"})
            return json.load(connection.getresponse())

    def timelines(self, word):
        """Of the conversations whose first prompt has the word, in the order that they began."""
        wait_for(lambda: self.call("browse", limit=1) and not self.call("status")["work"]["steps"])
        listed = sorted(self.get("/conversations?limit=500")["conversations"], key=lambda one: one["start"])
        return [
            [
                moment
                for moment in self.get(f"/conversations/{one['id']}")["moments"]
                if moment["type"] != "commit"
            ]
            for one in listed
            if word in one["title"]
        ]

    def replays(self, word):
        """The same, with a line for each moment."""
        return [[line_of(moment) for moment in moments] for moments in self.timelines(word)]

    @contextmanager
    def frozen(self):
        daemon = psutil.Process(self.pid)
        daemon.suspend()
        try:
            yield
        finally:
            daemon.resume()


def line_of(moment):
    parts = [moment.get("tool"), moment.get("text", "").strip(), *moment.get("files", ())]
    marks = [mark for mark in ("failed", "writes") if moment.get(mark)]
    return f"{moment['type']}: {' '.join(filter(None, parts + marks))}"
