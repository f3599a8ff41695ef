"""`kill -9` in the midst of work. `bench/crashes` does the same hundreds of times."""

import random
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import pytest

from bench.crashes.killer import Killer
from bench.crashes.ledger import Fault, Ledger, Write
from bench.crashes.phases import PHASES
from bench.crashes.series import open_series
from tests.helpers import wait_for


def test_a_kill_inside_each_phase_loses_and_doubles_nothing():
    killer = Killer(share_just_after=0)
    with open_series(random.Random(0), 200, has_model=False) as series:
        for phase in PHASES:
            killer.kill_inside(series, phase, and_in_recovery=False)
        series.conclude()
    assert [killer.tallies[phase].inside for phase in PHASES] == [1] * 6


def test_twenty_clients_start_and_write_at_once_while_the_daemon_is_killed_again_and_again(sidecar):
    acknowledged = []
    done = threading.Event()

    def write(writer):
        with (sidecar.agent if writer % 4 else sidecar.editor)() as peer:
            number = 0
            while not (number and done.is_set()):
                # No fix supersedes another.
                fix = {"text": f"Writer {writer} says {(number := number + 1)}", "kind": "fix"}
                if writer % 4:
                    memory_id = peer.call("memory_record", **fix).split(" (")[0].split()[-1]
                else:
                    memory_id = peer.request("sidecar/record", fix)["id"]
                acknowledged.append((memory_id, fix["text"]))

    chance = random.Random(0)
    with ThreadPoolExecutor(20) as pool:
        writers = [pool.submit(write, writer) for writer in range(20)]
        try:
            for _ in range(3):
                goal = len(acknowledged) + chance.randint(20, 60)
                wait_for(lambda goal=goal: len(acknowledged) > goal or any(w.done() for w in writers), 0.001)
                sidecar.kill()
        finally:
            done.set()
    for writer in writers:
        writer.result()
    with sidecar.agent() as agent:  # With no other writer, facts wait in the journal.
        for text in ("Invoices are sent on Fridays", "The logo is blue"):
            reply = agent.call("memory_record", text=text, kind="fact")
            acknowledged.append((reply.split(" (")[0].split()[-1], text))
        sidecar.kill()
    assert Counter((memory["id"], memory["text"]) for memory in sidecar.memories()) == Counter(acknowledged)


@pytest.mark.parametrize(
    ("found", "fault"),
    [
        ([], "1 lost: kept"),
        (["kept", "kept"], "1 doubled: kept"),
        (["kept", "erased"], "1 back after being forgotten or edited: erased"),
        (["kept", "stray"], "1 never written: stray"),
        (["kept", "first"], "an unanswered import was done in part"),
    ],
)
def test_the_ledger_tells_each_kind_of_fault(found, fault):
    ledger = Ledger()
    ledger.acknowledge(Write("import", {}, adds=["kept", "erased"]))
    ledger.acknowledge(Write("forget", {}, removes=["erased"]))
    ledger.unanswered.append(Write("import", {}, adds=["first", "second"]))
    ledger.check(["kept"])
    ledger.check(["kept", "first", "second"])
    with pytest.raises(Fault, match=fault):
        ledger.check(found)


@pytest.mark.anyio
@pytest.mark.parametrize("way", ["import", "record"])
async def test_a_note_that_took_the_kind_of_what_it_reversed_is_not_doubled_when_sent_again(api, way):
    old, new = "Jobs are queued in Redis", "Jobs are no longer queued in Redis"
    await api.as_agent().record(old, kind="fact")
    for _ in range(2):
        await (api.load([{"text": new}]) if way == "import" else api.record(new, kind="note"))
        assert [(memory.text, memory.kind) for memory in await api.memories()] == [(new, "fact")]
        assert await api.titles(state="superseded") == [old]
