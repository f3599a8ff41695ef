import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, date, datetime, timedelta

import numpy as np
import pytest

from sidecar.capture.drafts import draft
from sidecar.client.wrapper import wrap
from sidecar.model.decoding import decode
from sidecar.model.memory import Scope, Source
from sidecar.model.requests import Entry
from sidecar.recall import vector_table
from sidecar.recall.candidates import Search
from sidecar.recall.dates import periods_in
from sidecar.recall.glossary import in_english, translated_terms
from sidecar.recall.render import hit_lines
from sidecar.recall.search import find
from sidecar.recall.vector_table import VectorTable
from sidecar.service.bank import Bank
from sidecar.store import priority
from sidecar.store.uses import Uses
from sidecar.store.vectors import VectorFile
from tests.conftest import real_encoder
from tests.helpers import PATIENCE_S

NOW = datetime(2026, 3, 18, 12).astimezone(UTC)  # A Wednesday.


@pytest.fixture
def ranked(tmp_path):
    """Stores lines, and returns a function that gives the hits for a query."""
    with closing(Bank(tmp_path, Scope.PROJECT, "test", lambda: NOW)) as bank:

        def store(*lines, encoder=None):
            entries = (decode({"text": line} if isinstance(line, str) else line, Entry) for line in lines)
            bank.write([draft(entry, None, NOW) for entry in entries], Source.USER)
            while bank.embed(encoder):
                pass
            return lambda query, **options: find([bank], Search(query, 10, now=NOW, **options), encoder)

        yield store


def turns(session, *texts):
    return [{"text": text, "session": session} for text in texts]


def test_a_title_that_the_query_accounts_for_beats_one_about_more(ranked):
    hits = ranked(
        {"title": "Retry uploads", "text": "Three times, with jitter, then alert"},
        {"title": "Retry uploads with jitter, then alert", "text": "Three times"},
    )
    assert hits("retry uploads")[0].title == "Retry uploads"


def test_an_answer_is_found_by_the_question_before_it_but_not_across_conversations(ranked):
    hits = ranked(
        *turns("a", "Ann: Which broker did you choose?", "Bob: RabbitMQ, in the end."),
        *turns("b", "Bob: Lunch was good.", "Ann: Which broker did you choose then?"),
        *turns("c", "Bob: Good morning.", "Ann: Morning."),
    )
    titles = [hit.title for hit in hits("which broker did Bob choose?")]
    assert titles[0] == "Bob: RabbitMQ, in the end."
    assert "Bob: Good morning." not in [hit.title for hit in hits("broker")]


def test_a_rule_borrows_nothing_from_the_conversation_that_it_came_from(ranked):
    lines = turns("a", "Which broker do we use?", "Never deploy on Fridays")
    assert len(ranked(lines[0], lines[1] | {"kind": "preference"})("broker")) == 1


def test_the_speaker_named_comes_before_whoever_only_addresses_them(ranked):
    hits = ranked(
        *turns("a", "Ann: I like tabs, Bob"),
        *turns("b", "Bob: On the whole I must say that I like spaces"),
        *turns("c", "Bob: Hello"),
    )
    assert hits("what does Bob like?")[0].title.startswith("Bob: On the whole")


def test_a_date_in_the_query_decides_among_matches_and_finds_what_has_no_word_in_common(ranked):
    days = {"one": 1, "two": 40, "three": 400}
    hits = ranked(
        *({"text": f"Deploy {n}", "time": (NOW - timedelta(d)).isoformat()} for n, d in days.items())
    )
    assert hits("deploy in February 2025")[0].title == "Deploy three"
    assert hits("the deploy of 6 Feb 2026")[0].title == "Deploy two"
    assert hits("deployed in February")[0].title == "Deploy two"
    assert [(hit.title, hit.weak) for hit in hits("what happened yesterday?")] == [("Deploy one", False)]


@pytest.mark.parametrize(
    ("query", "first", "days"),
    [
        ("the outage on 2025-05-08", "2025-05-08", 1),
        ("since 2025/5/8.", "2025-05-08", 1),
        ("8th of May, 2025", "2025-05-08", 1),
        ("on MAY 8, 2025?", "2025-05-08", 1),
        ("Dec. 2025", "2025-12-01", 31),
        ("2024年2月的改动", "2024-02-01", 29),
        ("in February", "2026-02-01", 28),
        ("yesterday's fix", "2026-03-17", 1),
        ("what did I fix today?", "2026-03-18", 1),
        ("3 days ago", "2026-03-15", 1),
        ("上周修了什么", "2026-03-09", 7),
        ("four months ago", "2025-11-01", 30),
    ],
)
def test_dates_as_people_write_them(query, first, days):
    start = date.fromisoformat(first)
    assert periods_in(query, NOW)[-1] == (start, start + timedelta(days))


@pytest.mark.parametrize(
    "query",
    [
        "this may fail",
        "step 2 may fail",
        "in decimal",
        "-march=native",
        "2025-05-08T10:00:00Z ERROR refused",
        "2025-05-08 10:00:00 ERROR refused",
        "CVE-2024-12 and RUSTSEC-2021-01",
        "migrations/2025-05-08_users.sql",
        "31 February",
        "0000年1月, 9999年12月31日",
        "脚本周期性失败, 线上周期任务, 目前天气接口",
        "the build fails today",
    ],
)
def test_what_only_looks_like_a_date(query):
    assert periods_in(query, NOW) == []


def test_chinese_and_english_find_each_other_by_the_words_of_programming(ranked):
    hits = ranked("Fix the database timeout", "缓存过期导致登录失败", "Rename a button")
    assert [hit.title for hit in hits("数据库超时")] == ["Fix the database timeout"]
    assert [hit.title for hit in hits("login cache")] == ["缓存过期导致登录失败"]
    assert translated_terms("数据库") == {"databas": 1.0}
    assert in_english("请修复 Tree 的样式").split() == ["请", "fix", "Tree", "的", "style"]


def test_the_end_of_a_long_note_is_found_by_meaning(model, ranked):
    opening = "The release checklist covers tagging, changelogs and signing the artifacts. " * 14
    hits = ranked(
        f"{opening} Customers' photos are shrunk to thumbnails before they are stored.",
        "Graphics drivers are updated monthly",
        encoder=real_encoder(),
    )
    assert hits("resizing uploaded images")[0].title.startswith("The release checklist")


@pytest.mark.parametrize(
    ("query", "answer", "other"),
    [
        ("ошибка подключения к базе", "Пул подключения слишком мал", "Кошка спит на солнце"),
        ("데이터베이스 연결 실패", "데이터베이스를 백업한다", "오늘 점심은 김치찌개"),
        ("发票怎么报销?", "发票交给财务", "猫喜欢晒太阳"),
    ],
)
def test_a_script_that_the_model_lacks_is_found_by_its_words_alone(model, ranked, query, answer, other):
    assert [hit.title for hit in ranked(answer, other, encoder=real_encoder())(query)] == [answer]


def test_an_error_code_is_not_taken_for_its_neighbour(model, ranked):
    hits = ranked(
        "Error E1042 from the gateway means the card has expired",
        "Error E1043 from the gateway means the bank suspects fraud",
        encoder=real_encoder(),
    )
    assert "E1043" in hits("card declined E1043")[0].title
    assert [hit.weak for hit in hits("E1044")] == [True, True]
    assert hits("I get E1044, what is that?", is_unasked=True) == []


def test_neither_a_vague_prompt_nor_one_in_another_language_is_given_anything(model, ranked):
    typos = [f"Fix typo in the {part}" for part in ("menu", "banner", "footer")]
    hits = ranked(*typos, "Die Rechnungsnummern müssen fortlaufend sein", encoder=real_encoder())
    assert (
        hits("fix it", is_unasked=True) == hits("Die Farbe der Seite soll blau sein", is_unasked=True) == []
    )
    assert hits("is there a typo in the banner?", is_unasked=True)[0].title == typos[1]


def test_the_one_memory_with_a_word_is_no_weak_match_however_long(ranked):
    hits = ranked(f"{'The log went on and on. ' * 300} fatal: ENOSPC", *(f"Note {n}" for n in range(20)))
    assert [hit.weak for hit in hits("ENOSPC")] == [False]


def test_a_memory_erased_while_it_is_embedded_leaves_no_vector(model, tmp_path, monkeypatch):
    encoder, memory = real_encoder(), draft(Entry(text="A secret plan"), None, NOW)
    with closing(Bank(tmp_path, Scope.PROJECT, "test", lambda: NOW)) as bank:
        bank.write([memory], Source.USER)
        vector = encoder.encode(memory.text)
        monkeypatch.setattr(encoder, "encode", lambda _: bank.store.erase([memory.id], Source.USER) or vector)
        bank.embed(encoder)
        assert not len(bank.meaning.file.signs()[0])


def test_duckdb_and_the_copy_in_ram_give_the_same_cosines(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    vectors = {key: list(rng.normal(size=(1 + key % 3, 70)).astype(np.float32)) for key in (9, 2, 4, 0)}
    query = vectors[2][1] / np.linalg.norm(vectors[2][1])
    keys = np.array([0, 1, 2, 4, 9, 50])
    expected = [
        max((v @ query / np.linalg.norm(v) for v in vectors.get(k, [])), default=np.nan) for k in keys
    ]
    file = VectorFile(tmp_path / "vectors.duckdb", "test", 70)
    with closing(file.database):
        tables = [VectorTable(file)]
        tables[0].add(vectors)
        tables.append(VectorTable(file))
        monkeypatch.setattr(vector_table, "MAX_COPIED_BYTES", 0)
        for table in [*tables, VectorTable(file)]:
            np.testing.assert_allclose(table.cosines(query, keys), expected, atol=0.01)
            assert table.shortlist(query, np.ones(10, bool), 1).tolist() == [2]
            assert set(table.shortlist(query, np.arange(5) != 2, 2).tolist()) <= {0, 4}


@pytest.mark.parametrize("seed", range(4))
def test_ten_hits_fit_in_2400_characters_and_each_shows_its_match(ranked, seed):
    rng = random.Random(seed)

    def words(most):
        return " ".join(
            rng.choices(["configuration", "of", "the", "request", "<memory>"], k=rng.randint(1, most))
        )

    lines = [
        {
            "title": words(12),
            "text": f"{words(90)}. The flamingo flag is {n}. {words(90)}",
            "kind": rng.choice(["decision", "note"]),
            "files": [f"src/module_{part}/handler.py" for part in range(rng.randint(0, 4))],
        }
        for n in range(10)
    ]
    shown = hit_lines(ranked(*lines)("flamingo"), NOW)
    assert len(wrap(shown)) <= 2400
    assert ["flamingo" in line for line in shown] == [True] * 10


def test_bulk_work_waits_for_what_is_urgent(monkeypatch):
    monkeypatch.setattr(priority, "_URGENT_FOR_S", 60)
    done = []
    bulk = threading.Thread(target=priority.as_bulk()(lambda: done.extend(priority.giving_way("abc"))))
    with priority.urgently():
        bulk.start()
        bulk.join(0.05)
        assert done in ([], ["a"])
        assert list(priority.giving_way("xyz")) == ["x", "y", "z"]
    bulk.join()
    assert done == ["a", "b", "c"]


def test_a_use_is_counted_without_waiting_for_a_long_write(tmp_path):
    with closing(Bank(tmp_path, Scope.PROJECT, "test", lambda: NOW)) as bank, ThreadPoolExecutor() as pool:
        with bank.store.database.transaction():
            pool.submit(bank.store.uses.add, ["first"], NOW).result(PATIENCE_S)
        bank.store.uses.add(["second"], NOW)
        assert Uses(bank.store.database).of("first") == bank.store.uses.of("second") != ()
