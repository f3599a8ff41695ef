"""The daemon's half of `sidecar doctor`: real writes and reads, not a report of flags. Blocks."""

import shutil
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path

from sidecar.capture.drafts import draft
from sidecar.capture.extraction.llm import LanguageModel
from sidecar.capture.git import git
from sidecar.embed.encoder import Encoder
from sidecar.embed.models import MULTILINGUAL
from sidecar.model.errors import ModelUnavailable, SidecarError, StoreError
from sidecar.model.ids import new_global_id
from sidecar.model.memory import Filter, Scope, Source
from sidecar.model.requests import Entry
from sidecar.model.results import Check, ModelState
from sidecar.model.settings import LlmSettings
from sidecar.model.text import plural
from sidecar.model.times import utc_now
from sidecar.recall.candidates import Search
from sidecar.recall.search import find
from sidecar.service.bank import Bank
from sidecar.service.embedder import Embedder
from sidecar.service.languages import needs_multilingual
from sidecar.service.workspace import Workspace
from sidecar.store.memories import Store

_PROBES = ("The invoice total is rounded to whole cents", "Kittens and puppies sleep for most of the day")


def check_all(
    home: Path, workspace: Workspace, embedder: Embedder, language_model: LanguageModel, llm: LlmSettings
) -> list[Check]:
    tried = [
        _attempt("recall", partial(_check_recall, home, embedder.encoder)),
        _attempt("git", partial(_check_git, home), essential=False),
    ]
    if llm.provider != "none":
        ask = partial(_check_language_model, language_model, llm)
        tried.append(_attempt("language model", ask, essential=False))
    tried += [_attempt(f"{store.scope} store", partial(_check_store, store)) for store in workspace.stores]
    if embedder.status.state is ModelState.OFF or embedder.status.name == MULTILINGUAL:
        return tried
    return tried + _advise_on_language(workspace.banks(None), embedder.encoder)


def _attempt(name: str, check: Callable[[], str], *, essential: bool = True) -> Check:
    try:
        return Check(name=name, ok=True, detail=check(), essential=essential)
    except (SidecarError, OSError) as error:
        return Check(name=name, ok=False, detail=str(error), essential=essential)


def _check_store(store: Store) -> str:
    """A write to the real file that leaves no memory behind, read back from the file."""
    token = new_global_id()
    store.write_marks({"probe": token})
    if store.read_marks()["probe"] != token:
        raise StoreError(f"{store.database.path} did not give back what was written")
    _, total = store.newest(Filter(), 1)
    return f"written and read back; {plural(total, 'memory')}"


def _advise_on_language(banks: Sequence[Bank], encoder: Encoder | None) -> list[Check]:
    detail = "many memories are not in English; `sidecar model use multilingual` finds them better"
    with suppress(SidecarError):  # The check of the store says what is wrong.
        if needs_multilingual(banks, encoder):
            return [Check(name="language", ok=False, detail=detail, essential=False)]
    return []


def _check_recall(home: Path, encoder: Encoder | None) -> str:
    """Record, seal and recall in a scratch bank."""
    folder = home / "run" / f"check-{new_global_id()}"
    try:
        with closing(Bank(folder, Scope.PROJECT, "check", utc_now)) as bank:
            invoice, pets = (draft(Entry(text=text), None, utc_now()) for text in _PROBES)
            bank.write([invoice, pets], Source.USER)
            bank.keywords.seal()
            if [hit.id for hit in find([bank], Search("rounding invoices", 1), None)] != [invoice.id]:
                raise StoreError("a memory was not found by its words")
            if encoder is None:
                return "found a new memory by keyword"
            bank.embed(encoder)
            if [hit.id for hit in find([bank], Search("young cats, dogs", 1), encoder)] != [pets.id]:
                raise StoreError("a memory was not found by its meaning; is the model an embedding model?")
            return "found a new memory by keyword and by meaning"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _check_language_model(model: LanguageModel, settings: LlmSettings) -> str:
    """One real call, with a made-up prompt, unless it is resting after a failure."""
    if model.statements_in(_PROBES[0], settings) is None:
        raise ModelUnavailable(f"prompts take the keyless path: {model.problem}")
    return f"{settings.model} answers"


def _check_git(home: Path) -> str:
    return git(home, "version").decode().strip()
