"""The peers' environments, model files and loaded stores, each made once and kept outside the repository."""

import hashlib
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

import msgspec

from bench.peers.data import content_of
from bench.peers.peers import Peer
from bench.sets import Item
from sidecar.client.system import FileLock

_FIT = "import sqlite3, sys; sqlite3.Connection.enable_load_extension; assert sys.version_info >= (3, 12)"
_MODEL = "Xenova/all-MiniLM-L6-v2"
_MODEL_FILES = (
    "onnx/model.onnx",
    "config.json",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "vocab.txt",
)


class Cache:
    def __init__(self, folder: Path, python: str) -> None:
        self._folder = folder.expanduser().resolve()
        self._python = python

    def is_filled(self, peer: Peer, items: Sequence[Item]) -> bool:
        return self._store(peer, items).exists()

    def fill(self, peer: Peer, items: Sequence[Item]) -> None:
        self._install(peer)
        with self._empty_home(peer, items) as home:
            model = home / peer.model_folder
            model.mkdir(parents=True)
            for file in self._model_files():
                (model / file.name).symlink_to(file)
            try:
                subprocess.run(
                    [self.programs(peer) / "python", "-P", Path(__file__).with_name("loaders") / peer.loader],
                    input=msgspec.json.encode([content_of(item) for item in items]),
                    stdout=subprocess.PIPE,
                    stderr=subprocess.STDOUT,
                    cwd=home,
                    env=self.environment(peer, home),
                    check=True,
                )
            except subprocess.CalledProcessError as error:
                said = error.output[-2000:].decode(errors="replace")
                raise SystemExit(f"{peer.package} could not be loaded:\n{said}") from None
            home.rename(self._store(peer, items))

    @contextmanager
    def home(self, peer: Peer, items: Sequence[Item]) -> Iterator[Path]:
        """A copy of the loaded store, where it was made: a store can hold its own path."""
        with self._empty_home(peer, items) as home:
            shutil.copytree(self._store(peer, items), home, symlinks=True)
            yield home

    def programs(self, peer: Peer) -> Path:
        return self._folder / peer.package / "environment" / "bin"

    def environment(self, peer: Peer, home: Path) -> dict[str, str]:
        return {
            "HOME": str(home),
            "PATH": f"{self.programs(peer)}{os.pathsep}{os.defpath}",
            "LANG": "C.UTF-8",
            "HF_HUB_OFFLINE": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "ORT_DISABLE_TELEMETRY": "1",
        } | {name: value.format(home=home) for name, value in peer.settings.items()}

    def _install(self, peer: Peer) -> None:
        programs = self.programs(peer)
        stamp, wanted = programs.with_name("installed"), " ".join(peer.requirements)
        if stamp.exists() and stamp.read_text() == wanted:
            return
        python = shutil.which(self._python)
        if not python or subprocess.run([python, "-c", _FIT], capture_output=True).returncode:
            raise SystemExit("name a Python of 3.12 or later that can load SQLite extensions, with --python")
        print(f"Installing {wanted}", file=sys.stderr)
        if subprocess.call([python, "-m", "venv", "--clear", programs.parent]) or subprocess.call(
            [programs / "python", "-m", "pip", "install", "--quiet", *peer.requirements]
        ):
            raise SystemExit(f"{peer.package} could not be installed")
        stamp.write_text(wanted)

    def _model_files(self) -> Iterator[Path]:
        """At full precision, as each peer would fetch it."""
        os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
        from huggingface_hub import hf_hub_download

        for name in _MODEL_FILES:
            yield Path(hf_hub_download(_MODEL, name, cache_dir=self._folder / "hub", token=False))

    def _store(self, peer: Peer, items: Sequence[Item]) -> Path:
        digest = hashlib.sha256(
            msgspec.json.encode([peer.requirements, list(map(content_of, items))])
        ).hexdigest()[:12]
        return self._folder / peer.package / f"store-{digest}"

    @contextmanager
    def _empty_home(self, peer: Peer, items: Sequence[Item]) -> Iterator[Path]:
        home = self._store(peer, items).with_suffix(".home")
        lock = FileLock(str(home.with_suffix(".lock")))
        if not lock.acquire(0):
            raise SystemExit(f"another run is using {home}")
        try:
            shutil.rmtree(home, ignore_errors=True)
            yield home
        finally:
            shutil.rmtree(home, ignore_errors=True)
            lock.release()
