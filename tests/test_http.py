"""The HTTP API and MCP over HTTP, on a real daemon."""

import json
import re
import shutil
import socket
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
import psutil
import pytest
from mcp import Client, types

from sidecar.mcp.server import readable
from sidecar.web.guard import MAX_BODY_BYTES
from sidecar.web.routes import ROUTES
from tests.helpers import PATIENCE_S, Repo, is_alive, wait_for
from tests.test_mcp import ERAS, call, ids_in


class Http(httpx2.Client):
    def __init__(self, served):
        self.served = served
        headers = {"Authorization": f"Bearer {served['token']}"}
        super().__init__(base_url=served["api"], headers=headers, trust_env=False, timeout=PATIENCE_S)
        self.origin = served["api"].removesuffix("/api/v1")

    def ask(self, method, path, status=200, **options):
        response = self.request(method, path, **options)
        assert response.status_code == status, response.text
        return response.json()

    def raw(self, request):
        """The status, without waiting for more of the request to be sent."""
        with socket.create_connection(("127.0.0.1", self.base_url.port), PATIENCE_S) as stream:
            stream.sendall(request)
            return int(stream.makefile("rb").readline().split()[1])


@pytest.fixture
def http(sidecar):
    with Http(sidecar.call("view")) as client:
        yield client


def listening(sidecar):
    return [
        one.laddr for one in psutil.Process(sidecar.pid).net_connections("inet") if one.status == "LISTEN"
    ]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def test_a_memorys_whole_life(http, sidecar):
    with http.stream("GET", "/events") as stream:
        events = (json.loads(line[5:]) for line in stream.iter_lines() if line)
        assert next(events) == {"revisions": [], "total": 0, "board": False, "removed": False}
        made = http.ask(
            "POST", "/memories", 201, json={"text": "Prices are integer cents", "tags": ["money"]}
        )
        assert [one["memory"] for one in next(events)["revisions"]] == [made["id"]]
    path = f"/memories/{made['id']}"
    memory = http.ask("GET", path)
    assert (memory["source"], memory["text"]) == ("user", sidecar.memories()[0]["text"])
    assert http.ask("GET", "/memories?tag=money&kind=")["total"] == 1
    [hit] = http.ask("POST", "/recall", json={"query": "price", "explain": True})["hits"]
    assert hit == http.ask("GET", "/recall?query=price&explain=true")["hits"][0] and hit["why"]

    http.ask("PATCH", path, json={"text": "Prices are decimals", "if_updated": memory["updated"]})
    late = http.ask("PATCH", path, 409, json={"text": "Prices are floats", "if_updated": memory["updated"]})
    assert late["error"]["code"] == "conflict"
    http.ask("POST", f"/changes/{http.ask('GET', '/changes')['changes'][0]['id']}/undo")
    assert http.ask("GET", path)["text"] == memory["text"]

    exported = http.ask("GET", "/export")["memories"]
    assert http.ask("POST", "/import", json={"entries": exported})["known"] == 1
    assert not http.ask("DELETE", path)["erased"]
    assert http.ask("GET", path)["state"] == "archived"
    assert http.ask("DELETE", f"{path}?erase=true")["erased"]
    assert "erased" in http.ask("GET", path, 404)["error"]["message"]


def test_everything_but_the_page_needs_a_token_and_this_origin(http, sidecar):
    guarded = [(route.method, re.sub(r"\{\w+\}", "abcd", route.path)) for route in ROUTES]
    guarded += [("GET", "/events"), ("GET", "/openapi.json"), ("POST", "/session"), ("GET", "/nothing")]
    for method, path in [*guarded, ("POST", f"{http.origin}/mcp")]:
        for authorization in (b"", b"Bearer wrong", "Bearer é".encode()):
            http.ask(method, path, 401, headers={"Authorization": authorization})
    for path in ("/status", f"{http.origin}/", f"{http.origin}/mcp"):
        for host in ("evil.example", "127.0.0.1.evil.example", "localhost@evil.example"):
            assert "`Host`" in http.ask("GET", path, 403, headers={"Host": host})["error"]["message"]
        for origin in ("https://evil.example", "null", "http://127.0.0.1:1"):
            assert "`Origin`" in http.ask("GET", path, 403, headers={"Origin": origin})["error"]["message"]
    http.ask("GET", "/status", headers={"Host": "localhost:9000", "Origin": "http://localhost:9000"})
    http.ask("GET", f"/status?token={http.served['token']}", headers={"Authorization": ""})

    page = http.get(f"{http.origin}/", headers={"Authorization": ""})
    assert (page.status_code, page.headers["content-type"]) == (200, "text/html; charset=utf-8")
    for response in (
        page,
        http.get("/status"),
        http.options("/status"),
        http.get(f"{http.origin}/static/none"),
    ):
        policy = response.headers["content-security-policy"]
        assert "default-src 'none'" in policy and "unsafe" not in policy
        assert not [name for name in response.headers if name.startswith(("access-control", "set-cookie"))]
    for path in (b"/static/../app.py", b"/static/%2e%2e/app.py", b"/static/../api/v1/status", b"/static/%00"):
        assert http.raw(b"GET %s HTTP/1.1\r\nHost: localhost\r\n\r\n" % path) == 404

    once = {"Authorization": f"Bearer {http.served['url_for_once'].partition('#token=')[2]}"}
    http.ask("GET", "/status", 401, headers=once)
    session = http.ask("POST", "/session", headers=once)
    assert (session["token"], session["project"]) == (http.served["token"], str(sidecar.folder))
    http.ask("POST", "/session", 401, headers=once)
    assert http.served["token"] not in Path(sidecar.home.log).read_text()


def test_a_bad_request_names_its_field(http):
    for method, path, body, field in [
        ("POST", "/memories", {}, "text"),
        ("POST", "/memories", {"text": 3}, "text"),
        ("POST", "/memories", {"text": " "}, "text"),
        ("POST", "/memories", {"text": "a" * 100_001}, "text"),
        ("POST", "/memories", {"text": "a", "kind": "rumour"}, "kind"),
        ("POST", "/memories", {"text": "a", "files": ["a" * 2000]}, "files"),
        ("POST", "/memories", {"text": "a", "tags": list(map(str, range(40)))}, "tags"),
        ("POST", "/memories", {"text": "a", "txet": "b"}, "txet"),
        ("POST", "/memories?text=a", {}, "text"),
        ("PATCH", "/memories/abcd", {"if_updated": "soon"}, "if_updated"),
        ("POST", "/capture", {"conversation": "a", "steps": [{}]}, "steps[0].type"),
        ("POST", "/capture", {"conversation": "a", "steps": [{"type": "stop"}]}, "steps[0].type"),
        ("POST", "/import", {"entries": [{"text": "a"}, {"text": ""}]}, "entries"),
        ("POST", "/context", {"task": "a" * 30_000}, "task"),
        ("GET", "/recall", None, "query"),
        ("GET", "/memories?limit=0", None, "limit"),
        ("GET", "/memories?limit=1&limit=2", None, "limit"),
        ("GET", "/memories?since=whenever", None, "since"),
        ("GET", "/brief?budget=1", None, "budget"),
        ("GET", "/memories?project=~%00", None, "project"),
        ("GET", "/events?project=no/such/folder", None, "project"),
    ]:
        error = http.ask(method, path, 400, json=body)["error"]
        assert (error["code"], error["field"]) == ("invalid", field), error
    for body, problem in [
        (b"{", "not JSON"),
        (b"\xff{}", "not JSON"),
        (b"[]", "object"),
        (b"[" * 10**5, "nested"),
    ]:
        assert problem in http.ask("POST", "/memories", 400, content=body)["error"]["message"]
    assert http.ask("PUT", "/memories", 405)["error"]["code"] == "method_not_allowed"
    assert http.ask("GET", "/memories")["total"] == 0
    made = http.ask("POST", "/memories", 201, content=b'\xef\xbb\xbf{"text": "Cut short \\ud83d"}\r\n')
    assert made["title"].startswith("Cut short")


def test_an_oversized_body_is_refused_before_it_is_sent(http):
    for path in ("/api/v1/memories", "/mcp"):
        head = f"POST {path}?token={http.served['token']} HTTP/1.1\r\nHost: localhost\r\n".encode()
        assert http.raw(head + b"Content-Length: 9000000000\r\n\r\n") == 413
        unending = b"%x\r\n" % (2 * MAX_BODY_BYTES) + b" " * (MAX_BODY_BYTES + 1)
        assert http.raw(head + b"Transfer-Encoding: chunked\r\n\r\n" + unending) == 413
    assert "4 MB" in http.ask("POST", "/memories", 413, content=b" " * 2 * MAX_BODY_BYTES)["error"]["message"]


def test_a_token_stands_for_its_project(http, sidecar, tmp_path):
    other = Repo.init(tmp_path / "blog").path
    with Http(sidecar.call("view", project=str(other))) as there:
        there.ask("POST", "/memories", 201, json={"text": "Posts are Markdown"})
    assert http.ask("GET", "/memories")["total"] == 0
    assert http.ask("GET", "/memories", params={"project": str(other)})["total"] == 1
    assert [one["folders"] for one in http.ask("GET", "/projects")["projects"]] == [[str(other)]]
    with Http(there.served) as gone:
        shutil.rmtree(other)
        assert gone.ask("GET", "/memories", params={"project": str(sidecar.folder)})["total"] == 0
        assert gone.ask("GET", "/projects")["projects"][0]["missing"] == [str(other)]
    with Http(sidecar.json("view", "--no-open", folder=Path.home())) as nowhere:
        assert nowhere.ask("GET", "/memories", 400)["error"]["code"] == "no_project"
        assert nowhere.ask("GET", "/memories?scope=user")["total"] == 0


def test_health_is_what_doctor_says_of_the_tools(http, sidecar):
    sidecar.run("connect", "codex")
    [check] = http.ask("GET", "/health")["tools"]
    assert (check["name"], check["ok"], check["detail"]) == ("codex", True, "connected; not heard from yet")


def test_nothing_listens_until_asked_and_close_revokes(sidecar, run):
    sidecar.settle()
    assert listening(sidecar) == []
    served = run("view", "--no-open", "--json")
    assert listening(sidecar) == [("127.0.0.1", urlsplit(served["url"]).port)]
    assert run("view", "--no-open").strip() == served["url"]
    with Http(served) as http, http.stream("GET", "/events"):
        assert run("view", "--close", "--json") == {"closed": True}
    assert listening(sidecar) == []
    with Http(run("view", "--no-open", "--json") | {"token": served["token"]}) as http:
        http.ask("GET", "/status", 401)


def test_the_browser_is_given_a_token_that_works_once(sidecar, run, monkeypatch):
    opened = []
    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr("webbrowser.open", lambda url: opened.append(url) or True)
    served = run("view", "--json")
    assert served["token"] not in opened[0]
    with Http(served | {"token": opened[0].partition("#token=")[2]}) as http:
        assert http.ask("POST", "/session")["token"] == served["token"]


def test_with_a_set_port_the_address_outlasts_the_daemon(sidecar, run):
    port = free_port()
    sidecar.configure(f"[web]\nport = {port}\nalways = true\n")
    with socket.create_server(("127.0.0.1", port)):
        assert f"cannot listen on port {port}: address already in use" in run("view", "--no-open", code=1)
    with Http(sidecar.call("view")) as http:
        http.ask("POST", "/memories", 201, json={"text": "Prices are integer cents"})
    sidecar.kill()
    sidecar.settle()
    wait_for(lambda: listening(sidecar))
    with Http(http.served) as http:
        assert http.ask("GET", "/memories")["total"] == 1
    tokens = Path(sidecar.home.path, "tokens.json")
    assert tokens.stat().st_mode & 0o077 == 0
    run("view", "--close")
    assert not tokens.exists()


def test_an_open_page_keeps_the_daemon_from_exiting_as_idle(http, sidecar):
    pid = sidecar.pid
    with http.stream("GET", "/events"):
        sidecar.client.close()
        sidecar.configure("[daemon]\nidle_exit_seconds = 0.1\n")
        with pytest.raises(psutil.TimeoutExpired):
            psutil.Process(pid).wait(2.5)
        assert http.ask("GET", "/status")["pid"] == pid
    wait_for(lambda: not is_alive(pid))
    assert Path(sidecar.home.log).read_text().endswith("stopped\n")


@ERAS
@pytest.mark.anyio
async def test_mcp_over_http(http, sidecar, tmp_path, mode):
    url = f"{http.served['mcp']}?token={http.served['token']}"
    async with Client(url, mode=mode) as client:
        [made] = ids_in(await call(client, "record", text="Prices are integer cents"))
        assert ids_in(await call(client, "recall", query="prices")) == [made]
        assert "integer cents" in (await client.read_resource(f"memory://{made}")).contents[0].text
        assert "`text` is required" in await call(client, "record", fails=True)
        name = {} if mode == "legacy" else {"name": "stateless"}
        await call(client, "coordinate", action="lease", files=["a.py"], **name)
        assert "- a.py (" in await call(client, "coordinate", action="lease", **name)
        assert not http.ask("POST", "/coordination", json={"action": "lease", "files": ["a.py"]})["ok"]
    async with Client(f"{url}&project={Repo.init(tmp_path / 'blog').path}", mode=mode) as client:
        assert ids_in(await call(client, "recall", query="prices")) == []
    assert [memory["source"] for memory in sidecar.memories()] == ["agent"]


@pytest.mark.anyio
async def test_over_http_each_hosts_roots_name_its_project(sidecar, repo, tmp_path):
    served = sidecar.json("view", "--no-open", folder=Path.home())
    for folder in (repo.path, Repo.init(tmp_path / "blog").path):

        async def list_roots(context, folder=folder):
            return types.ListRootsResult(roots=[types.Root(uri=folder.as_uri())])

        url = f"{served['mcp']}?token={served['token']}"
        async with Client(url, mode="legacy", list_roots_callback=list_roots) as client:
            await call(client, "record", text=f"This is the {folder.name}")
        assert [one["text"] for one in sidecar.memories(project=str(folder))] == [
            f"This is the {folder.name}"
        ]


@pytest.mark.parametrize("half", ["\\ud83d", "\\uD83D"])  # Java and .NET write capitals.
def test_half_an_emoji_is_replaced_in_mcp_however_it_is_spelled(half):
    mended = readable(f'{{"{half}": "Cut short {half}"}}'.encode())
    assert json.loads(mended) == {"\ufffd": "Cut short \ufffd"}
