"""A small project with something of everything, all of it learned as sidecar would learn it."""

import json
import os
import time
from datetime import timedelta
from unittest.mock import patch

from sidecar.client.hooks.delivery import complete
from sidecar.model.times import utc_now
from tests.helpers import error, wait_for
from tests.talk import AFTER, BEFORE, ORDER, TEST_FAILS

INVOICE = "export function due(order: Order): number {\n  return order.cents - order.discount;\n}\n"
MAIL = "export function sendReceipt(order) {\n  return smtp.send(order.email, { attempts: 3 });\n}\n"
PROMPT = "Guest checkout crashes on the total. Find out why and fix it."
COMMIT = "Let guests check out without a customer record"

# Days ago, kind, modules, text.
KNOWN = """\
27 decision order Prices are kept as integer cents, never floats. Rounding drifted on long invoices.
24 preference - Always use pnpm, never npm. The lock file is pnpm's, and CI checks it.
22 decision payments Stripe webhooks are the only proof of payment. The redirect can be forged or lost.
19 risk payments Stripe can deliver a webhook twice, so `markPaid` must be idempotent.
17 fact search The search index is rebuilt nightly at 02:00 UTC. New products wait until then.
15 decision payments Refunds go through the ledger before Stripe. Auditors read the ledger alone.
12 risk order,invoice Tax is rounded for each line. Rounding the total is off by a cent in #41.
9 style - Name tests after the behaviour that they check. The function's name says too little.
8 command - Seed the local database with `pnpm db:seed`. It takes about a minute.
5 decision order,invoice Discounts apply before tax. The accountants asked for it in #41.
3 task jobs Move receipt emails to the job queue. Checkout waits for the mail server.
2 task search Add a rate limit to product search. Crawlers make half of its requests.
"""
RELEASING = """\
How a release goes out

Tag from `main` only, and **never on a Friday**. The [checklist](https://example.com/releases) has the rest.

1. Run the migrations on staging
2. Deploy, then watch the error rate for ten minutes

| Stage | Traffic |
|---|---|
| Canary | 5% |
"""


def furnish(sidecar, repo):
    with dated(days_ago=28):
        repo.commit("Add up an order's lines in cents", {"src/order.ts": ORDER, "src/invoice.ts": INVOICE})
    with dated(days_ago=14):
        repo.commit("Retry receipt emails when the mail server times out", {"src/mail.ts": MAIL})
    lines = []
    for days, kind, modules, text in (line.split(" ", 3) for line in KNOWN.splitlines()):
        files = [f"src/{name}.ts" for name in modules.split(",") if name != "-"]
        then = (utc_now() - timedelta(days=int(days))).isoformat()
        times = {"time": then, "created": then, "updated": then}
        lines.append({"text": text, "kind": kind, "files": files, "ref": days, **times})
    load(sidecar, lines)
    sidecar.call("record", text=RELEASING, kind="note", tags=["release"])
    put_in_doubt(sidecar)
    make_stale(sidecar, repo)
    converse(sidecar, repo)
    sidecar.call("consolidate")


def dated(days_ago):
    then = (utc_now() - timedelta(days=days_ago)).isoformat(timespec="seconds")
    return patch.dict(os.environ, GIT_AUTHOR_DATE=then, GIT_COMMITTER_DATE=then)


def load(sidecar, lines):
    sidecar.run("import", "-", stdin="\n".join(map(json.dumps, lines)).encode())


def put_in_doubt(sidecar, subject="Sessions expire"):
    """An agent may not retire the user's word."""
    sidecar.call("record", text=f"{subject} after 30 minutes", kind="fact")
    with sidecar.agent() as agent:
        agent.call("memory_record", text=f"{subject} after 90 minutes", kind="fact")
    wait_for(lambda: sidecar.call("status")["in_doubt"])


def make_stale(sidecar, repo, more=""):
    repo.write("src/mail.ts", MAIL)
    sidecar.call("record", text=f"`sendReceipt` in src/mail.ts tries three times{more}", kind="fact")
    with dated(days_ago=1):
        repo.commit("Hand emails to the provider", {"src/mail.ts": "export const mail = provider();\n"})
    wait_for(lambda: sidecar.memories(state="stale"))


def converse(sidecar, repo):
    """An agent fixes one error, with a long break, and then the user fixes another and commits."""
    order = str(repo.path / "src/order.ts")
    edits = [{"file": order, "old": BEFORE, "new": AFTER}]
    tell = telling(sidecar)
    tell(1300, "prompt", text=PROMPT)
    tell(1297, "after_tool", tool="Read", files=[order])
    tell(1292, "after_tool", tool="Bash", command="pnpm test", output=TEST_FAILS, failed=True)
    repo.write("src/order.ts", ORDER.replace(BEFORE, AFTER))
    tell(1285, "after_tool", tool="Edit", files=[order], writes=True, edits=edits)
    tell(1283, "after_tool", tool="Bash", command="pnpm test", failed=False)
    tell(
        1280, "stop", text="Guests have no customer record, so the rate was undefined. It now defaults to 1."
    )
    tell(
        20, "prompt", text="Good. From now on, always add a test for the guest case when you touch checkout."
    )
    tell(17, "stop", text="Understood.")
    fix_in_editor(sidecar, repo, "'order.discount' is possibly 'undefined'.")
    repo.commit(COMMIT)
    wait_for(lambda: any(memory["title"] == COMMIT for memory in sidecar.memories(kind="commit")))
    sidecar.settle()


def telling(sidecar):
    """Gives a function that delivers a step as a hook would have, some seconds ago."""

    def tell(seconds_ago, type, **fields):
        step = {
            "type": type,
            "folder": str(sidecar.folder),
            "session": "s1",
            "agent": "codex",
            "via": "codex",
        }
        step |= fields
        complete(sidecar.home, step, time.time() + 60)
        sidecar.call("hook", step=step | {"time": step["time"] - seconds_ago})

    return tell


def fix_in_editor(sidecar, repo, message, remark=""):
    file = repo.write("src/invoice.ts", INVOICE)
    with sidecar.editor() as editor:
        editor.open(file)
        editor.diagnose(file, [error(message, line=1, source="ts", code=18048)])
        editor.save(file, INVOICE.replace("order.discount;", f"(order.discount ?? 0);{remark}"))
        editor.diagnose(file, [])
        wait_for(lambda: any(memory["source"] == "editor" for memory in sidecar.memories(kind="fix")))
