"""Invites, bundles and their records."""

import json
import os
from contextlib import suppress

import msgspec
import pytest
from anyio import from_thread, to_thread
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from sidecar.model.errors import InvalidInput
from sidecar.model.times import utc_now
from sidecar.sync.spaces import bundles
from sidecar.sync.spaces.bundles import Bundle, Peer, Record, Unreadable
from sidecar.sync.spaces.invites import Space, read_invite, write_invite
from tests.fuzz.damage import ODD_TEXTS, damaged, fuzz, garbled
from tests.sync.conftest import fleet  # noqa: F401
from tests.talk import Talk

SPACE = Space(id="0" * 16, key=bytes(32), url="s3://bucket/team")
SPACES = st.builds(replace, st.just(SPACE), key=st.binary(min_size=32, max_size=32), url=st.text())
NAME = "p-0000000001-000000000000-00000000"
BUNDLE = Bundle({"a": Peer("desk", utc_now(), 1)}, [Record("a", 1, msgspec.Raw(b"\x01"))])
ENCRYPTED = bundles.encrypt(SPACE, NAME, BUNDLE)


@fuzz(30)
@given(SPACES, st.integers(1, 80), st.sampled_from(["\n", "\r\n  ", " ", "\xa0"]))
def test_an_invite_survives_being_wrapped(space, width, gap):
    invite = write_invite(space)
    assert read_invite(gap.join(invite[at : at + width] for at in range(0, len(invite), width))) == space


@fuzz(60)
@given(garbled(write_invite(SPACE), [*"Aa0_-=+", *ODD_TEXTS]))
def test_a_mistyped_invite_opens_no_other_space_and_is_not_quoted(invite):
    try:
        assert read_invite(invite) == SPACE
    except InvalidInput as error:
        assert invite[20:40] not in str(error)


@fuzz(40)
@given(st.data())
def test_an_altered_bundle_is_unreadable(data):
    encrypted = data.draw(
        garbled(ENCRYPTED, [b"\0", b"\1", b"\2", b"\xff", b"SCAR"]).filter(ENCRYPTED.__ne__)
    )
    with pytest.raises(Unreadable):
        bundles.decrypt(SPACE, NAME, encrypted)


def unpacked(value):
    return msgspec.msgpack.decode(msgspec.msgpack.encode(value))


@pytest.mark.anyio
async def test_whatever_a_device_with_the_key_writes_costs_only_itself(fleet):  # noqa: F811
    desk, laptop = await fleet.linked("desk", "laptop")
    await desk.record("Jobs are queued in Postgres", tags=["jobs"], files=["README.md"])
    await desk.forget(await desk.record("Zanzibar launches in May"), erase=True)
    await Talk(desk).say("Look at the queue")
    await desk.settle()
    await desk.sync()
    space, samples = read_invite(fleet.invite), []
    for path in fleet.objects():
        bundle = unpacked(bundles.decrypt(space, path.name, path.read_bytes()))
        samples += [(path.name[0], bundle | {"records": [record]}) for record in bundle["records"]]
    assert {lane for lane, _ in samples} == {"p", "e"}

    def spoiled(lane, bundle):
        [[item, digest, body]] = bundle["records"]
        if lane == "p":
            return damaged(bundle)
        events = damaged(msgspec.json.decode(body["event"])).map(json.dumps)
        return damaged(bundle) | events.map(
            lambda event: bundle | {"records": [[item, digest, body | {"event": event}]]}
        )

    @fuzz(8)
    @given(st.sampled_from(samples).flatmap(lambda one: st.tuples(st.just(one[0]), spoiled(*one))))
    def check(sample):
        name = bundles.new_name(bundles.Name(sample[0], bundles.new_stream(), 1))
        path = fleet.remote / space.id / name
        # New to the laptop each time, or it would have nothing to store.
        item = f"b{os.urandom(5).hex()[:9]}" if sample[0] == "p" else os.urandom(8).hex()
        with suppress(UnicodeEncodeError):
            path.write_bytes(bundles.encrypt(space, name, renamed(sample[1], item)))
        status = from_thread.run(laptop.try_to_sync)
        path.unlink(missing_ok=True)
        assert status.error is None and all(name in problem for problem in status.problems)

    items = {bundle["records"][0][0] for _, bundle in samples}

    def renamed(value, item):
        if isinstance(value, dict):
            return {key: renamed(inner, item) for key, inner in value.items()}
        if isinstance(value, list):
            return [renamed(inner, item) for inner in value]
        for old in items if isinstance(value, str) else ():
            value = value.replace(old, item)
        return value

    await to_thread.run_sync(check)
    await laptop.sync()
    assert "Jobs are queued in Postgres" in await laptop.texts()
    await laptop.context()
    await laptop.conversations()
