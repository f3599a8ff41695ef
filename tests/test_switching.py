"""Switching models, with tiny ones that look each word up in a table."""

import gc
import json
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import duckdb
import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper, save_model

from sidecar.capture.drafts import draft
from sidecar.embed import models
from sidecar.embed.encoder import Encoder
from sidecar.model import requests
from sidecar.model.errors import ModelUnavailable
from sidecar.model.memory import Scope, Source
from sidecar.model.results import ModelState
from sidecar.model.times import utc_now
from sidecar.recall.candidates import Search
from sidecar.recall.search import find
from sidecar.service.bank import Bank
from tests.helpers import PATIENCE_S

WORDS = ("[UNK]", "cat", "invoice", "thing", "query", "why", "which", "invoices", "rename", "my")


def tiny(folder, thing="cat", *, width=16, words=WORDS, graph="model.onnx", files=None, **options):
    """In it "thing" means what `thing` does, and other words have nothing in common."""
    table = np.eye(len(words), width, dtype=np.float32)
    table[0] = 0
    table[WORDS.index("thing")] = table[WORDS.index(thing)]
    vocabulary = {word: number for number, word in enumerate(words)}
    tokenizer = {
        "version": "1.0",
        "normalizer": {"type": "Lowercase"},
        "pre_tokenizer": {"type": "Whitespace"},
        "model": {"type": "WordLevel", "vocab": vocabulary, "unk_token": "[UNK]"},
    }
    for name, content in {"tokenizer.json": tokenizer, graph: None, **(files or {})}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(json.dumps(content))
    write_graph(folder / graph, table, **options)
    return folder


def write_graph(
    path, table, inputs=("input_ids",), integer=TensorProto.INT64, length="n", pooled=False, data=None
):
    nodes = [helper.make_node("Gather", ["table", "input_ids"], ["token_embeddings"])]
    if pooled:
        nodes.append(
            helper.make_node("ReduceMax", nodes[0].output, ["sentence_embedding"], axes=[1], keepdims=0)
        )
    graph = helper.make_graph(
        nodes,
        "tiny",
        [helper.make_tensor_value_info(name, integer, [1, length]) for name in inputs],
        [helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None) for node in nodes],
        [numpy_helper.from_array(table, "table")],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    save_model(model, path, save_as_external_data=bool(data), location=data, size_threshold=0)


def load(name):
    return Encoder(models.find(str(name)))


def choose(home, name):
    Path(home.settings).write_text(f"[model]\nname = {json.dumps(str(name))}\n")


@pytest.fixture
def cats(tmp_path, home):
    choose(home, tmp_path / "cats")
    return tiny(tmp_path / "cats")


@pytest.fixture
def invoices(tmp_path):
    return tiny(tmp_path / "invoices", "invoice", width=24)


@pytest.mark.parametrize(
    "options",
    [
        {"graph": "onnx/model_O2.onnx", "data": "weights.bin"},
        {"inputs": ("attention_mask", "input_ids", "token_type_ids", "position_ids")},
        {"integer": TensorProto.INT32, "length": 12, "inputs": ("input_ids", "attention_mask")},
    ],
)
def test_graphs_as_they_are_exported_give_the_same_vectors(tmp_path, options):
    plain, other = load(tiny(tmp_path / "plain")), load(tiny(tmp_path / "other", **options))
    assert np.allclose(other.encode("cat cat invoice"), plain.encode("cat cat invoice"))


@pytest.mark.parametrize(
    ("options", "invoice_to_cat"),
    [
        ({}, 0.5),
        ({"pooled": True}, 1),
        ({"files": {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}}, 0),
        ({"files": {"1_Pooling/config.json": {"pooling_mode": "max"}}}, 1),
    ],
)
def test_tokens_are_pooled_as_the_model_says(tmp_path, options, invoice_to_cat):
    vector = load(tiny(tmp_path / "model", **options)).encode("cat cat invoice")
    assert vector[2] / vector[1] == pytest.approx(invoice_to_cat)


def test_queries_and_passages_get_their_prompts(tmp_path):
    prompts = {"prompts": {"query": "query: ", "passage": "my "}}
    plain = load(tiny(tmp_path / "plain"))
    told = load(tiny(tmp_path / "told", files={"config_sentence_transformers.json": prompts}))
    assert np.allclose(told.encode_query("cat"), plain.encode("query cat"))
    assert np.allclose(told.encode("cat"), plain.encode("my cat"))


def test_every_file_that_shapes_a_vector_tells_models_apart(tmp_path):
    variants = [
        {},
        {"thing": "invoice"},
        {"words": (WORDS[0], *reversed(WORDS[1:]))},
        {"files": {"1_Pooling/config.json": {"pooling_mode_cls_token": True}}},
        {"files": {"config_sentence_transformers.json": {"prompts": {"document": "cat "}}}},
    ]
    ids = [
        load(tiny(tmp_path / str(number), data="model.onnx_data", **options)).id
        for number, options in enumerate([*variants, {}])
    ]
    assert (len(set(ids)), ids[-1]) == (len(variants), ids[0])


@pytest.mark.parametrize(
    ("options", "lost", "cause"),
    [
        ({}, "model.onnx", r"no \.onnx file"),
        ({}, "tokenizer.json", "lacks tokenizer.json"),
        ({"data": "weights.bin"}, "weights.bin", "lacks weights.bin"),
        ({"inputs": ("input_ids", "pixels")}, None, "takes `pixels`"),
        ({"files": {"1_Pooling/config.json": {"pooling_mode": "median"}}}, None, "pools by median"),
        ({"files": {"tokenizer.json": []}}, None, "tokenizer.json cannot be read"),
    ],
)
def test_a_bad_folder_is_refused_with_its_cause(tmp_path, options, lost, cause):
    folder = tiny(tmp_path / "model", **options)
    if lost:
        (folder / lost).unlink()
    with pytest.raises(ModelUnavailable, match=cause):
        load(folder)


def test_a_model_in_the_hubs_cache_is_found_once_its_data_is_there(tmp_path):
    cached = models.cache_folder() / "models--me--tiny"
    blobs = tiny(cached / "blobs", data="model.onnx_data")
    (cached / "snapshots/1/onnx").mkdir(parents=True)
    for name in ("tokenizer.json", "onnx/model.onnx", "onnx/model.onnx_data"):
        assert models.find("me/tiny") is None
        blob = (blobs / Path(name).name).rename(blobs / str(len(name)))
        (cached / "snapshots/1" / name).symlink_to(blob)
    assert np.allclose(load("me/tiny").encode("cat"), load(tiny(tmp_path / "plain")).encode("cat"))


@pytest.mark.anyio
async def test_editing_the_setting_switches_and_a_bad_edit_does_not(cats, invoices, home, api):
    cat, invoice = await api.record("The cat sleeps"), await api.record("The invoice is late")
    assert (await api.found("thing"))[0] == cat
    earlier = weakref.ref(api.service._embedder.encoder)
    choose(home, invoices)
    assert (await api.status()).pending
    assert (await api.settle()).model.name == str(invoices)
    assert (await api.found("thing"))[0] == invoice
    gc.collect()
    assert earlier() is None

    choose(home, "nonsense")
    model = (await api.settle()).model
    assert (model.name, model.state) == (str(invoices), ModelState.READY)
    assert "'nonsense' is not a folder" in model.next.problem
    Path(home.settings).write_text("[model")
    assert (await api.settle()).model.next.name == "nonsense"
    assert (await api.found("thing"))[0] == invoice


@pytest.mark.anyio
async def test_a_start_with_unreadable_settings_loads_no_model_until_they_are_mended(cats, home, session):
    settings = Path(home.settings).read_text()
    Path(home.settings).write_text("[model")
    async with session() as api:
        assert "settings cannot be read" in (await api.settle()).model.problem
        Path(home.settings).write_text(settings)
        assert (await api.settle()).model.name == str(cats)


@pytest.mark.anyio
async def test_a_closed_project_is_embedded_again_when_it_is_opened(cats, invoices, home, session):
    async with session() as api:
        await api.load(
            {"text": f"The {'cat' if number else 'invoice'} {number}", "ref": str(number)}
            for number in range(40)
        )
        await api.settle()
    choose(home, invoices)
    async with session() as api:
        await api.settle()
        assert (await api.recall("thing")).hits[0].title == "The invoice 0"


def test_a_recall_in_flight_keeps_its_index_and_a_late_one_gets_none(cats, invoices, tmp_path):
    old, new = load(cats), load(invoices)
    cat, invoice = (draft(requests.Entry(text=text), None, utc_now()) for text in ("A cat", "An invoice"))

    def found(encoder):
        with bank.recalling(encoder):
            return [hit.id for hit in find([bank], Search("thing", 1), encoder)]

    with (
        closing(Bank(tmp_path / "bank", Scope.PROJECT, "test", utc_now)) as bank,
        ThreadPoolExecutor() as pool,
    ):
        bank.write([cat, invoice], Source.USER)
        with bank.recalling(old):
            old.is_retired = True
            waiting = pool.submit(found, new)
            with pytest.raises(TimeoutError):
                waiting.result(0.05)
            assert found(old) == [cat.id]
        assert waiting.result(PATIENCE_S) == [invoice.id]
        assert (found(old), bank.meaning.encoder) == ([], new)


@pytest.mark.anyio
async def test_erasure_during_a_switch_reaches_the_vectors(cats, invoices, home, session):
    async with session() as api:
        erased, _ = await api.record("The cat sleeps"), await api.record("The invoice is late")
        await api.settle()
        choose(home, invoices)
        await api.forget(erased, erase=True)
        await api.settle()
    counts = []
    for path in Path(home.path).rglob("vectors*.duckdb"):
        with duckdb.connect(path, read_only=True) as file:
            counts += file.execute("SELECT count(*) FROM vectors").fetchone()
    assert sum(counts) == 1


def test_the_command_lists_switches_and_refuses(cats, invoices, home, run, monkeypatch):
    def in_use(listing):
        return [one["name"] for one in listing["models"] if one["in_use"]]

    assert [one["name"] for one in run("model", "--json")["models"]] == ["minilm", "multilingual", str(cats)]
    monkeypatch.chdir(invoices.parent)
    assert in_use(run("model", "use", "invoices", "--json")) == [str(invoices)]
    saved = Path(home.settings).read_text()
    (cats / "model.onnx").write_text("junk")
    assert "cannot load" in run("model", str(cats), code=1)
    assert "one of: minilm, multilingual" in run("model", "use", "multi", code=1)
    assert "cannot download Xenova" in run("model", "default", code=1)
    assert (Path(home.settings).read_text(), in_use(run("model", "--json"))) == (saved, [str(invoices)])
    choose(home, cats)
    assert "cannot load" in run("status", "--wait")
    assert in_use(run("model", str(tiny(cats)), "--json")) == [str(cats)]
    monkeypatch.setenv("SIDECAR_MODEL", "multilingual")
    assert "SIDECAR_MODEL" in run("model", "use", str(invoices))
