"""Memories that are not in English, and the model for them."""

import pytest

from sidecar.capture.extraction.statements import statements_in
from sidecar.embed import models
from sidecar.model import requests
from sidecar.model.language import is_not_english
from tests.conftest import MODEL_CACHE, MODEL_IS_NEEDED, real_encoder

HAS_MULTILINGUAL = models.find("multilingual") is not None


@pytest.mark.parametrize(
    "text",
    [
        "install 报错",
        "fix(api): 修复 webpack build 失败",
        "ログイン画面を直した",
        "Исправлена ошибка в parser.py",
        "Wir speichern Preise immer in Cent",
        "Los precios se guardan en centavos",
        "Corrige le calcul des remises dans `cart.total()`",
        "Sửa lỗi đăng nhập",
    ],
)
def test_other_languages_are_noticed(text):
    assert is_not_english(text)


@pytest.mark.parametrize(
    "text",
    [
        "Bump lodash",
        "Thanks José Müller, Zoë Sørensen",
        "The de and es locales are loaded lazily",
        'Translate "保存" and "取消" labels',
        "Run `ls -la` on src/de/des.py",
        "```\nder die das\n```",
        "",
    ],
)
def test_english_with_code_and_names_is_not(text):
    assert not is_not_english(text)


async def advice(api):
    return [one.detail for one in await api.service.check(api.caller, requests.Request()) if not one.ok]


@pytest.mark.anyio
async def test_the_multilingual_model_is_suggested_once_memories_call_for_it(model, api):
    await api.record("Prices are kept as integer cents")
    assert await advice(api) == []
    await api.record("Die Tests laufen nur mit einer lokalen Datenbank")
    assert ["sidecar model use multilingual" in detail for detail in await advice(api)] == [True]


@pytest.mark.anyio
async def test_the_multilingual_model_finds_what_shares_no_word(session, monkeypatch):
    if not HAS_MULTILINGUAL:
        reason = "the multilingual model is not in the Hugging Face cache; `./dev test` fetches it"
        (pytest.fail if MODEL_IS_NEEDED else pytest.skip)(reason)
    monkeypatch.setenv("HF_HUB_CACHE", str(MODEL_CACHE))
    monkeypatch.setenv("SIDECAR_MODEL", "multilingual")
    async with session() as api:
        wanted = await api.record("install 报错")
        for text in (
            "价格以分为单位存储",
            "周五下午开例会",
            "首页改用深色主题",
            "Jobs are queued in Postgres",
        ):
            await api.record(text)
        assert (await api.found("构建失败"))[0] == wanted
        assert await advice(api) == []


@pytest.mark.parametrize(
    "prompt",
    ["спасибо, продолжай", "ありがとうございます、続けてください", "Die Farbe der Seite soll blau sein"],
)
def test_nothing_is_taken_from_a_language_that_extraction_lacks(model, prompt):
    assert statements_in(prompt, real_encoder()) == []
