"""An editor, a disk and git, which act out an episode in the same way for recording and for replay."""

import subprocess
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path

from bench.episodes import patches
from bench.episodes.script import Episode, Step
from sidecar.client.transport import Message

_LANGUAGE_IDS = {".py": "python", ".ts": "typescript", ".json": "json", ".toml": "toml"}


class Beat(Enum):
    """What has just happened. A step is one beat or several, and diagnostics arrive between beats."""

    HURRIED = auto()
    BURST = auto()
    STEP = auto()
    WAIT = auto()
    RESTART = auto()


@dataclass
class _Buffer:
    text: str
    on_disk: str
    before_typing: str
    version: int = 1


class Desk:
    def __init__(self, folder: Path, environment: Mapping[str, str]) -> None:
        self.folder = folder
        self.notify: Callable[[str, Message], None] = lambda method, params: None
        self._environment = environment
        self._buffers: dict[str, _Buffer] = {}

    def prepare(self, episode: Episode) -> None:
        """Commit the starting files, in a new repository unless the folder is in one."""
        self.lay_out(episode)
        if not (self.folder.parent / ".git").exists():
            self.git("init", "--quiet", "--initial-branch=main")
        self.git("add", ".")
        self.git("commit", "--message", f"Start {episode.name}")
        list(self.play(episode.setup))

    def lay_out(self, episode: Episode) -> None:
        for file, text in episode.files.items():
            self._write(file, text)

    def play(self, steps: Iterable[Step]) -> Iterator[Beat]:
        for step in steps:
            if step.verb == "type":
                yield from self._type(step)
            else:
                self._do(step)
            usual = {"wait": Beat.WAIT, "restart": Beat.RESTART}.get(step.verb, Beat.STEP)
            yield Beat.HURRIED if step.hurried else usual

    def announce_buffers(self) -> None:
        for file in self._buffers:
            self._announce(file)

    def close_buffers(self) -> None:
        for file in list(self._buffers):
            self._close(file)

    def uri(self, file: str) -> str:
        return (self.folder / file).as_uri()

    def git(self, *arguments: str) -> None:
        command = ["git", "-c", "user.name=sidecar", "-c", "user.email=sidecar@localhost", *arguments]
        done = subprocess.run(command, cwd=self.folder, env=self._environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(f"git {' '.join(arguments)}: {done.stdout}{done.stderr}")

    def _type(self, step: Step) -> Iterator[Beat]:
        (file,) = step.arguments
        buffer = self._buffers[file]
        buffer.before_typing = buffer.text
        for count, text in enumerate(patches.stages(buffer.text, step.patch)):
            if count:
                yield Beat.BURST
            self._change(file, text)
            if step.autosave:
                yield Beat.BURST
                self._save(file)

    def _do(self, step: Step) -> None:
        match step.verb, step.arguments:
            case "open", (file,):
                text = (self.folder / file).read_text("utf-8")
                self._buffers[file] = _Buffer(text, text, text)
                self._announce(file)
            case "undo", (file,):
                self._change(file, self._buffers[file].before_typing)
            case "save", (file,):
                self._save(file)
            case "close", (file,):
                self._close(file)
            case "write", (file,):
                *_, text = patches.stages(self._read_disk().get(file, ""), step.patch)
                self._outside_editor(lambda: self._write(file, text))
            case "delete", (file,):
                self._outside_editor((self.folder / file).unlink)
            case "git", arguments:
                self._outside_editor(lambda: self.git(*arguments))

    def _outside_editor(self, act: Callable[[], None]) -> None:
        """The editor notices what changed on disk, and reloads the buffers that have no edits."""
        before = self._read_disk()
        act()
        after = self._read_disk()
        for file in sorted(before | after):
            if before.get(file) != after.get(file):
                self._report_disk(file, 1 if file not in before else 2 if file in after else 3)
        for file, buffer in list(self._buffers.items()):
            if file not in after:
                self._close(file)
            elif buffer.text == buffer.on_disk != after[file]:
                buffer.on_disk = after[file]
                self._change(file, after[file])

    def _announce(self, file: str) -> None:
        buffer = self._buffers[file]
        language = _LANGUAGE_IDS[Path(file).suffix]
        self._tell("didOpen", file, {"languageId": language, "version": buffer.version, "text": buffer.text})

    def _change(self, file: str, text: str) -> None:
        buffer = self._buffers[file]
        buffer.text = text
        buffer.version += 1
        self._tell("didChange", file, {"version": buffer.version}, contentChanges=[{"text": text}])

    def _save(self, file: str) -> None:
        buffer = self._buffers[file]
        buffer.on_disk = buffer.text
        self._write(file, buffer.text)
        self._tell("didSave", file, {}, text=buffer.text)
        self._report_disk(file, 2)

    def _close(self, file: str) -> None:
        del self._buffers[file]
        self._tell("didClose", file, {})

    def _tell(self, event: str, file: str, document: Message, **params: object) -> None:
        self.notify(f"textDocument/{event}", {"textDocument": {"uri": self.uri(file), **document}, **params})

    def _report_disk(self, file: str, change_type: int) -> None:
        change = {"uri": self.uri(file), "type": change_type}
        self.notify("workspace/didChangeWatchedFiles", {"changes": [change]})

    def _write(self, file: str, text: str) -> None:
        path = self.folder / file
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8", newline="\n")

    def _read_disk(self) -> dict[str, str]:
        return {
            path.relative_to(self.folder).as_posix(): path.read_text("utf-8")
            for suffix in _LANGUAGE_IDS
            for path in self.folder.rglob(f"*{suffix}")
        }
