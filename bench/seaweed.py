"""A real S3 server on loopback, for the tests and the benchmark of sync. It needs `weed` on the path."""

import json
import re
import shutil
import socket
import subprocess
import time
import urllib.request
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from obstore.exceptions import BaseError
from obstore.store import S3Store

BUCKET = "memories"
_KEY_ID, _SECRET = "local", "only-for-this-server"
_SERVERS = ("master", "volume", "filer", "s3")
_START_TIMEOUT_S = 90
_COUNTED = re.compile(r'^SeaweedFS_s3_request_total\{.*type="(\w+)"\} (\S+)$', re.MULTILINE)


class Seaweed:
    """It keeps its ports and its objects when it is stopped and started again."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        names = [*(f"{server}.port{kind}" for server in _SERVERS for kind in ("", ".grpc")), "metricsPort"]
        with ExitStack() as held:
            taken = [held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in names]
            self._ports = {name: one.getsockname()[1] for name, one in zip(names, taken, strict=True)}
        self.endpoint = f"http://127.0.0.1:{self._ports['s3.port']}"
        self.environment = {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_ACCESS_KEY_ID": _KEY_ID,
            "AWS_SECRET_ACCESS_KEY": _SECRET,
        }
        self.objects = S3Store(
            BUCKET,
            endpoint=self.endpoint,
            access_key_id=_KEY_ID,
            secret_access_key=_SECRET,
            client_options={"allow_http": True},
            retry_config={"max_retries": 0},
        )
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Returns once the bucket can be written. As an administrator, the first write makes it."""
        identity = {"name": "tester", "credentials": [{"accessKey": _KEY_ID, "secretKey": _SECRET}]}
        actions = ["Admin", "Read", "Write", "List"]
        (self._folder / "s3.json").write_text(json.dumps({"identities": [identity | {"actions": actions}]}))
        options = [
            *(
                "-dir=.",
                "-ip=127.0.0.1",
                "-ip.bind=127.0.0.1",
                "-master.peers=none",
                "-master.telemetry=false",
            ),
            *("-master.volumeSizeLimitMB=64", "-volume.max=40", "-volume.preStopSeconds=0"),
            *("-s3", "-s3.config=s3.json", "-s3.port.iceberg=0"),
            *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
            *(f"-{name}={port}" for name, port in self._ports.items()),
        ]
        with (self._folder / "log").open("ab") as log:
            command = ["weed", "-logtostderr=true", "server", *options]
            self._process = subprocess.Popen(command, cwd=self._folder, stdout=log, stderr=log)
        deadline = time.monotonic() + _START_TIMEOUT_S
        while time.monotonic() < deadline and self._process.poll() is None:
            with suppress(BaseError, OSError):
                self.objects.put("probe", b"x" * 100_000)
                self.objects.delete("probe")
                return
            time.sleep(0.2)
        raise RuntimeError(f"SeaweedFS did not start:\n{(self._folder / 'log').read_text()[-3000:]}")

    def stop(self) -> None:
        if self._process:
            self._process.kill()
            self._process.wait()
        # With the record of its last election, it would wait ten seconds for another.
        shutil.rmtree(self._folder / f"m{self._ports['master.port']}", ignore_errors=True)
        for server in _SERVERS:  # No option moves these.
            Path(f"/tmp/seaweedfs-{server}-grpc-{self._ports[f'{server}.port.grpc']}.sock").unlink(
                missing_ok=True
            )

    def requests(self) -> Counter[str]:
        """By kind, as the server itself counts them."""
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(f"http://127.0.0.1:{self._ports['metricsPort']}/metrics") as answer:
            counts: Counter[str] = Counter()
            for kind, count in _COUNTED.findall(answer.read().decode()):
                counts[kind] += int(float(count))
        return counts


@contextmanager
def serving(folder: Path) -> Iterator[Seaweed]:
    server = Seaweed(folder)
    try:
        server.start()
        yield server
    finally:
        server.stop()
