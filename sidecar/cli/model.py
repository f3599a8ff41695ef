"""`sidecar model`: list the embedding models, and switch between them."""

import os
from functools import partial

import click
from click.shell_completion import CompletionItem
from msgspec import Struct
from rich.text import Text

from sidecar.cli import completion, output, progress, settings
from sidecar.cli.options import json_option, project_option
from sidecar.cli.session import call, read_status
from sidecar.cli.status import describe_model
from sidecar.client.home import Home
from sidecar.embed import models
from sidecar.embed.files import ModelFiles
from sidecar.model.errors import InvalidInput, ModelUnavailable
from sidecar.model.requests import Request
from sidecar.model.results import Check, ModelState, Status
from sidecar.model.text import plural
from sidecar.service.settings import SettingsFile

_MB = 1e6


class Listed(Struct, frozen=True, kw_only=True):
    name: str
    languages: str | None
    size_mb: int | None
    downloaded: bool
    in_use: bool


def _complete(context: click.Context, parameter: click.Parameter, start: str) -> list[CompletionItem]:
    return completion.starting(start, models.KNOWN if context.params.get("words") else ["use"])


@click.command()
@click.argument("words", nargs=-1, metavar="[use NAME]", shell_complete=_complete)
@project_option
@json_option
def model(words: tuple[str, ...], project: str | None, as_json: bool) -> None:
    """List the embedding models, or switch to one.

    NAME is `minilm` (or `default`), `multilingual`, a Hugging Face name or a folder with an ONNX model.
    It is fetched and tried before anything changes. Memories are then embedded again in the background,
    while recall goes on.

    \b
    sidecar model
    sidecar model use multilingual
    """
    match words:
        case () | ("list",):
            status = read_status(project)
        case ("use", name) | (name,) if words != ("use",) and name:
            status = _use(name, project)
        case _:
            raise click.UsageError("Name one model, as in `sidecar model use multilingual`.")
    listed = _list(status)
    if as_json:
        output.print_json(
            {"models": listed, "model": status.model, "without_vectors": status.without_vectors}
        )
        return
    output.table(map(_row, listed))
    if status.model.next or status.model.state is not ModelState.READY:
        output.say(f"\nModel: {describe_model(status.model)}")
    elif status.without_vectors:
        left = plural(status.without_vectors, "memory")
        output.say(f"\nEmbedding in the background: {left} to go. Recall finds those by keyword meanwhile.")


def _use(name: str, project: str | None) -> Status:
    from sidecar.embed.encoder import Encoder

    folder = models.folder_named(name)
    name = os.path.abspath(folder) if folder else models.usual_name(name)
    file = SettingsFile(Home.from_environment())
    if file.problem:
        raise InvalidInput(file.problem)
    Encoder(models.find(name) or _download(name, file))
    with settings.changing() as document:
        document.setdefault("model", {})["name"] = name
    model = read_status(project).model
    if (model.next or model).state is ModelState.UNAVAILABLE:
        call("check", Request(project=project), list[Check])  # Or it would try again only after a pause.
    status = progress.wait_until(progress.model_is_decided, partial(read_status, project))
    running = (status.model.next or status.model).name
    if running != name:
        output.notices(
            [
                f"Saved, but the daemon has SIDECAR_MODEL={running}, which overrides the setting. "
                "Unset it, then run `sidecar stop`."
            ]
        )
    elif models.usual_name(os.environ.get("SIDECAR_MODEL") or name) != name:
        output.notices(
            ["Saved, but SIDECAR_MODEL is set here, and overrides it in a daemon started from here."]
        )
    return status


def _download(name: str, file: SettingsFile) -> ModelFiles:
    if not file.current.model.download:
        raise ModelUnavailable(f"{name} is not on this machine, and `model.download` is off")
    from rich.progress import BarColumn, DownloadColumn, Progress

    console = output.console(stderr=True)
    columns = "Downloading the embedding model, once", BarColumn(), DownloadColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bars:
        task = bars.add_task(name, total=None)
        return models.download(name, lambda done, total: bars.update(task, completed=done, total=total))


def _list(status: Status) -> list[Listed]:
    model = status.model
    listed = []
    for name in dict.fromkeys([*models.KNOWN, model.name, (model.next or model).name]):
        try:
            files = models.find(name)
        except (ModelUnavailable, OSError):
            files = None  # The status says why.
        known = models.KNOWN.get(name)
        size_mb = round(files.size_bytes / _MB) if files else known.size_mb if known else None
        listed.append(
            Listed(
                name=name,
                languages=known.languages if known else None,
                size_mb=size_mb,
                downloaded=files is not None,
                in_use=name == model.name and model.state is ModelState.READY,
            )
        )
    return listed


def _row(one: Listed) -> list[Text]:
    state = ("in use", "green") if one.in_use else ("" if one.downloaded else "not on this machine", "dim")
    size = "" if one.size_mb is None else f"{one.size_mb:,} MB"
    return [
        output.unabridged(one.name),
        output.styled(size),
        output.styled(one.languages or ""),
        output.styled(state),
    ]
