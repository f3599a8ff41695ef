"""Where things live under the sidecar home."""

import os

# In each project's folder. The user scope's has a snapshot too.
HINTS = "project.json"
SNAPSHOT = "snapshot.json"


class Home:
    """One independent install. Paths are strings because `pathlib` is slow to import."""

    def __init__(self, path: str) -> None:
        self.path = os.path.realpath(path)
        self.settings = os.path.join(self.path, "config.toml")
        self.paused = os.path.join(self.path, "paused")
        self.device = os.path.join(self.path, "device")
        self.projects = os.path.join(self.path, "projects")
        self.user = os.path.join(self.path, "user")
        self.logs = os.path.join(self.path, "logs")
        self.log = os.path.join(self.logs, "daemon.log")
        self.crash_log = os.path.join(self.logs, "stderr.log")
        self.run = os.path.join(self.path, "run")
        self.address = os.path.join(self.run, "address.json")
        self.start_lock = os.path.join(self.run, "start.lock")
        self.daemon_lock = os.path.join(self.run, "daemon.lock")
        self.spool = os.path.join(self.path, "spool")
        self.heard = os.path.join(self.run, "heard")
        self.marks = os.path.join(self.run, "marks")
        self.dropped = os.path.join(self.run, "dropped")
        self.pid = os.path.join(self.run, "daemon.pid")

    @classmethod
    def from_environment(cls) -> "Home":
        return cls(os.path.expanduser(os.environ.get("SIDECAR_HOME") or os.path.join("~", ".sidecar")))

    def create(self) -> None:
        for folder in (self.path, self.run, self.logs, self.spool, self.heard, self.marks):
            os.makedirs(folder, mode=0o700, exist_ok=True)
