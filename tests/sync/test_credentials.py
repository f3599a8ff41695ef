import json
import socket
import sys

import anyio
import pytest

from sidecar.model.errors import InvalidInput, RemoteError
from sidecar.model.sync import Access
from sidecar.sync.spaces.credentials import find_access, with_key
from sidecar.sync.spaces.remotes import open_remote

KEY = {"AWS_ACCESS_KEY_ID": "id", "AWS_SECRET_ACCESS_KEY": "secret"}


@pytest.fixture
def aws(tmp_path):
    (tmp_path / "user" / ".aws").mkdir()
    return tmp_path / "user" / ".aws"


def key_of(environment, profile=""):
    access = with_key(find_access(environment, profile, "", ""))
    return access.key_id, access.secret, access.token


def test_the_environment_comes_before_a_profile_and_an_option_before_both(aws):
    assert find_access({}, "", "", "") == Access()
    (aws / "config").write_text(
        "[default]\nregion = eu-west-1\n[profile r2]\nendpoint_url = https://r2.test\n"
    )
    credentials = "[default]\nAWS_ACCESS_KEY_ID=d\naws_secret_access_key = 100%\n"
    credentials += "[r2]\naws_access_key_id = r\naws_secret_access_key = s\n"
    (aws / "credentials").write_bytes(b"\xef\xbb\xbf" + credentials.replace("\n", "\r\n").encode())
    assert key_of({}) == ("d", "100%", "")
    assert key_of(KEY | {"AWS_SESSION_TOKEN": "t", "AWS_PROFILE": "r2"}) == ("id", "secret", "t")
    assert key_of(KEY, "r2") == key_of({"AWS_PROFILE": "r2"}) == ("r", "s", "")
    assert (find_access(KEY, "", "", "").region, find_access({}, "r2", "", "").endpoint) == (
        "eu-west-1",
        "https://r2.test",
    )
    assert (
        find_access({"AWS_ENDPOINT_URL": "https://a.test"}, "r2", "https://b.test", "").endpoint
        == "https://b.test"
    )


def test_a_credential_process_is_asked_each_time(aws):
    (aws / "issue.py").write_text(f"print(open({str(aws / 'issued')!r}).read())")
    (aws / "config").write_text(f'[default]\ncredential_process = "{sys.executable}" "{aws / "issue.py"}"\n')
    access = find_access({}, "", "", "")
    with pytest.raises(RemoteError, match="gave no key"):
        with_key(access)
    (aws / "issued").write_text(
        json.dumps({"Version": 1, "AccessKeyId": "a", "SecretAccessKey": "b", "SessionToken": "c"})
    )
    assert with_key(access).token == "c"


def test_settings_that_give_no_key_say_why_and_quote_nothing(aws):
    with pytest.raises(InvalidInput, match="set both"):
        key_of({"AWS_ACCESS_KEY_ID": "id"})
    (aws / "config").write_text("[profile sso]\nsso_session = acme\n")
    for profile, why in {"sso": "export-credentials --profile sso", "typo": "no AWS profile 'typo'"}.items():
        with pytest.raises(RemoteError, match=why):
            key_of({}, profile)
    (aws / "credentials").write_text("aws_secret_access_key = hunter2\n")
    with pytest.raises(RemoteError, match=r"credentials cannot be read as AWS settings$"):
        key_of({})


@pytest.mark.parametrize(
    ("url", "access", "why"),
    [
        ("s3://id:secret@bucket/x", {}, "without credentials"),
        ("s3://bucket/../x", {}, "cannot have"),
        ("s3://", {}, "s3://BUCKET"),
        ("s3://bucket", {"endpoint": "localhost:9000"}, "endpoint must be"),
        ("s3://bucket", {"endpoint": "http://127.0.0.1:99999"}, "endpoint must be"),
        ("s3://bucket", {"region": "eu west"}, "region must be"),
        ("s3://bucket", {"key_id": "a\nb", "secret": "c"}, "line break"),
        ("file://relative/path", {}, "full path"),
    ],
)
def test_a_place_that_cannot_be_is_refused_before_any_request(url, access, why):
    with pytest.raises(InvalidInput, match=why):
        open_remote(url, "0" * 16, Access(**access))


@pytest.mark.anyio
async def test_a_remote_that_never_answers_holds_up_neither_work_nor_a_stop(fleet):
    desk = await fleet.add("desk")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        access = {"endpoint": f"http://127.0.0.1:{silent.getsockname()[1]}"}
        async with anyio.create_task_group() as asking:
            asking.start_soon(lambda: desk.ask("init", url="s3://bucket", access=access))
            connection, _ = await anyio.to_thread.run_sync(silent.accept)
            name = await desk.record("Invoices are rendered by typst")
            assert await desk.found("typst") == [name]
            asking.cancel_scope.cancel()
        await desk.stop()
        with connection:
            request = connection.recv(10_000)
            assert b"authorization" not in request.lower()
            connection.setblocking(False)
            with pytest.raises(
                BlockingIOError
            ):  # The request is still open: nothing waited for it to time out.
                connection.recv(1)
