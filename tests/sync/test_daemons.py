"""Three real daemons and the real command, over a folder and over a real S3 server."""

import os
import shutil
import threading
from contextlib import suppress

import pytest

from bench.seaweed import BUCKET, serving
from sidecar.client.rpc import Client
from sidecar.client.transport import DaemonUnavailable
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.invites import read_invite
from tests.helpers import wait_for

SETTINGS = "[sync]\ninterval_seconds = 0\n[model]\nenabled = false\n"
MEMORIES = 2100  # More than one object holds.
S3_IS_NEEDED = "SIDECAR_TESTS_NEED_S3" in os.environ


class InAFolder:
    def __init__(self, folder):
        self.folder, self.url, self.environment = folder, folder.as_uri(), {}

    def names(self):
        return {path.name for path in self.folder.glob("*/*")}

    def read(self, space, name):
        return (self.folder / space.id / name).read_bytes()

    def stop(self):
        self.folder.rename(self.folder.with_name("unmounted"))

    def start(self):
        self.folder.with_name("unmounted").rename(self.folder)


class InABucket:
    url = f"s3://{BUCKET}/our team"

    def __init__(self, server):
        self.server, self.environment = server, server.environment
        self.stop, self.start = server.stop, server.start

    def names(self):
        return {one["path"].rpartition("/")[2] for one in self.server.objects.list().collect()}

    def read(self, space, name):
        return bytes(self.server.objects.get(f"our team/{space.id}/{name}").bytes())


@pytest.fixture
def s3(tmp_path):
    if not shutil.which("weed"):
        (pytest.fail if S3_IS_NEEDED else pytest.skip)(
            "SeaweedFS is missing; conda-forge has it as seaweedfs"
        )
    (tmp_path / "s3").mkdir()
    with serving(tmp_path / "s3") as server:
        yield InABucket(server)


@pytest.fixture
def folder(tmp_path):
    return InAFolder(tmp_path / "Shared folder #1 é")


@pytest.fixture
def device(install, repo, tmp_path):
    repo.commit("Start the shop")

    def make(name, **environment):
        repo.git("clone", "--quiet", repo.path, tmp_path / name)
        made = install(f"home of {name}", tmp_path / name, **environment)
        made.configure(SETTINGS)
        return made

    return make


def sync(device):
    [space] = device.call("sync_now")["spaces"]
    assert (space["error"], space["problems"]) == (None, [])
    return space


def kill_during_sync(device, has_begun):
    def ask():
        with suppress(DaemonUnavailable):
            client.call("sync_now", {"project": str(device.folder)})

    client, asking, pid = Client(device.home), threading.Thread(target=ask), device.pid
    asking.start()
    wait_for(has_begun, pause_s=0.002)
    device.kill()
    asking.join()  # It starts another daemon, and asks again.
    client.close()
    assert device.pid != pid, "the sync had ended before the daemon was killed"


def stored(device):
    return {memory["id"]: memory["text"] for memory in device.memories(kind="note")}


@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_three_daemons_converge_through_an_outage_and_two_kills(kind, request, device):
    remote = request.getfixturevalue(kind)
    desk, laptop, server = everyone = [
        device(name, **remote.environment) for name in ("desk", "laptop", "server")
    ]
    name = desk.call("record", text="The launch is called Zanzibar", kind="note")["id"]
    invite = desk.json("sync", "init", remote.url)["invite"]
    assert "received 1." in laptop.run("sync", "join", invite).out
    server.run("sync", "join", "-", stdin=f"{invite}\r\n".encode())

    remote.stop()
    for one in (desk, laptop):
        one.call("update", id=name, text=f"The launch is called Zanzibar on the {one.folder.name}")
    failed = laptop.run("sync", "now", code=1).err
    assert ("is not there" if kind == "folder" else "cannot be reached") in failed and "are whole" in failed
    [check] = [check for check in laptop.json("doctor")["checks"] if check["name"] == "sync"]
    assert not (check["ok"] or check["essential"])
    assert "1 memory" in laptop.run("sync", "status").out
    lines = "".join(
        f'{{"text": "Order {number} was shipped", "ref": "{number}"}}\n' for number in range(MEMORIES)
    )
    desk.run("import", "-", stdin=lines.encode())
    remote.start()

    before = remote.names()
    kill_during_sync(desk, lambda: remote.names() - before)
    kill_during_sync(server, lambda: server.call("status")["work"]["sync"])
    for one in (laptop, desk, server):
        sync(one)
    assert stored(desk) == stored(laptop) == stored(server) and len(stored(desk)) == MEMORIES + 1
    assert [pair["earlier"]["text"][-4:] for pair in server.call("doubts")["pairs"]] == ["desk"]
    assert server.call("recall", query="order 1234")["hits"][0]["ref"] == "1234"

    server.call("forget", ids=[name], erase=True)
    for one in (server, desk, laptop):
        sync(one)
    assert [len(stored(one)) for one in everyone] == [MEMORIES] * 3
    space = read_invite(invite)
    records = [r for n in remote.names() for r in bundles.decrypt(space, n, remote.read(space, n)).records]
    assert name in {record.item for record in records}
    assert not [record for record in records if b"Zanzibar" in bytes(record.body)]
    assert "add --yes" in desk.run("sync", "leave", "--erase", code=1).err and remote.names()
    assert "and emptied it" in desk.run("sync", "leave", "--erase", "--yes").out and not remote.names()


def test_a_bucket_says_what_is_wrong_and_is_listed_in_pages(s3, device, tmp_path):
    wrong = device("desk", **s3.environment | {"AWS_SECRET_ACCESS_KEY": "wrong"})
    assert "SignatureDoesNotMatch; check the credentials" in wrong.run("sync", "init", s3.url, code=1).err
    assert "not synced" in wrong.run("sync").out

    # The daemon stays, with the wrong key in its environment.
    (tmp_path / "user" / ".aws").mkdir()
    key_id, secret = (s3.environment[f"AWS_{name}"] for name in ("ACCESS_KEY_ID", "SECRET_ACCESS_KEY"))
    (tmp_path / "user" / ".aws" / "credentials").write_text(
        f"[work]\naws_access_key_id = {key_id}\naws_secret_access_key = {secret}\n"
    )
    assert "NoSuchBucket" in wrong.run("sync", "init", "s3://missing", "--profile", "work", code=1).err
    wrong.call("record", text="Invoices are rendered by typst", kind="note")
    invite = wrong.json("sync", "init", s3.url, "--profile", "work", "--team")["invite"]
    assert secret.encode() not in b"".join(
        path.read_bytes() for path in tmp_path.glob("home*/projects/*/space*")
    )

    for number in range(1100):  # They sort before the space's own objects.
        s3.server.objects.put(f"our team/{read_invite(invite).id}/a{number}", b"")
    laptop = device("laptop", AWS_PROFILE="work")  # The invite has the endpoint.
    laptop.run("sync", "join", invite)
    assert stored(laptop) == stored(wrong) != {}
    before = s3.server.requests()
    sync(laptop)
    assert s3.server.requests() - before == {"LIST": 2}
