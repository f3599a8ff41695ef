import pytest
from hypothesis import given
from hypothesis import strategies as st

from bench.pairs.examples import read_pairs
from bench.pairs.score import score
from sidecar.curate.pairs.judge import Verdict, judge

CASES = {
    Verdict.REVERSES: [
        ("Carts are kept in Redis.", "Carts are now kept in Postgres instead of Redis."),
        ("The proxy listens on port 8080.", "The proxy listens on port 8443."),
        ("Invites expire after 30 minutes.", "Invites expire after two hours."),
        ("Always sign release tags.", "Never sign release tags."),
        ("Compression is enabled for downloads.", "Compression is disabled for downloads."),
        ("Use npm to install packages.", "Use yarn to install packages."),
        ("Prefer mocks over fakes.", "Prefer fakes over mocks."),
        ("Guests can pay without an account.", "Guests can no longer pay without an account."),
        ("Carts are kept in Redis.", "Now Postgres instead of Redis."),
        ("The font service is hosted on Heroku.", "We moved the font service to Fly.io last week."),
        ("The dashboard listens on 3000.", "The dashboard listens on 3300."),
        (
            "The proxy listens on port 8080. Source: ops.md.",
            "The proxy listens on port 8443. Source: ops.md.",
        ),
        ("Use npm. See CONTRIBUTING.md.", "Use pnpm. See CONTRIBUTING.md."),
        ("We use MySQL. Source: db.md.", "We use Postgres. Source: db.md."),
        ("上传超时是 30 秒", "上传超时改为 90 秒"),
    ],
    Verdict.RESTATES: [
        ("Invites expire after 120 minutes.", "Invites expire after two hours."),
        ("Never edit the lock file.", "Don't edit the lockfile"),
        ("Use uv, not pip.", "Use uv rather than pip."),
    ],
    Verdict.APART: [
        ("The proxy listens on port 8080.", "The mailer listens on port 2525."),
        ("Staging has 2 replicas.", "Production has 9 replicas."),
        ("Use Vitest for tests.", "We dropped Jest in favour of Vitest."),
        ("Module m12 handles invoices", "Module m13 handles invoices"),
        ("note 17", "note 18"),
        ("Writer 1 says 34", "Writer 1 says 35"),
        ("client 3 wrote item 12", "client 4 wrote item 12"),
        ("OPS-12 is blocked", "OPS-13 is not blocked"),
        ("The importer accepts CSV.", "The importer also accepts JSON."),
        ("Uploads are scanned. Source: uploads.md.", "Refunds need approval. Source: refunds.md."),
        ("Uploads are scanned. Details are in uploads.md.", "Refunds need approval. Details are in pay.md."),
        ("The proxy calls the mailer.", "The mailer calls the proxy."),
    ],
    Verdict.UNSURE: [
        ("We use MySQL.", "We use Postgres."),
        (
            "Team decision. Tickets are tracked in Jira.",
            "Migration finished. Tickets are now tracked in Linear.",
        ),
        (
            "The proxy listens on port 8080. Deploy it with Helm on Fridays.",
            "The proxy listens on port 8443.",
        ),
    ],
}


@pytest.mark.parametrize(
    ("earlier", "later", "verdict"), [(*pair, verdict) for verdict, pairs in CASES.items() for pair in pairs]
)
def test_verdict(earlier, later, verdict):
    assert judge(earlier, later).verdict is verdict


@pytest.mark.parametrize(
    ("text", "values"),
    [
        ("The plugin supports Ruby {}", ("3.2", "3.3")),
        ("The uploader retries on HTTP {}", ("429", "503")),
        ("Port {} must be open for the agent", ("5432", "6379")),
        ("The kiosk is translated into {}", ("Dutch", "Korean")),
    ],
)
def test_one_of_several_does_not_retire_another(text, values):
    assert judge(*map(text.format, values)).verdict in (Verdict.APART, Verdict.UNSURE)


def test_what_lies_past_the_part_read_is_never_folded_away():
    start = "The proxy is slow. " * 100
    assert judge(start, start + "Restart it weekly.").verdict in (Verdict.APART, Verdict.UNSURE)


_WORDS = "not use from to , . ( ) ` : 3 1.2.3 1,5 10:30 pm s the is by instead of Redis 不 的 é - # @ /"
_TEXTS = st.lists(st.sampled_from(_WORDS.split()) | st.text(max_size=3), max_size=12).map(" ".join)


@given(_TEXTS, _TEXTS)
def test_any_text_is_judged_and_restates_itself(one, other):
    assert judge(one, other).verdict in Verdict
    assert judge(one, one).verdict is Verdict.RESTATES


def test_scores_on_the_tuning_pairs():
    pairs = read_pairs("tuning")[::8]
    shares = score(pairs, [judge(pair.earlier, pair.later).verdict for pair in pairs])
    assert shares["superseded"] >= 0.45
    assert shares["or queued"] >= 0.85
    assert shares["true retired"] <= 0.01
