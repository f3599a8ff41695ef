"""Importing the MCP SDK without the parts that sidecar never uses, which are half its time and memory."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from importlib.util import find_spec, module_from_spec
from types import ModuleType

# The SDK's HTTP transports try these, and do without.
_OPTIONAL = ("uvicorn", "python_multipart")


def import_with_lean_sdk(name: str) -> ModuleType:
    # Their `__init__` files bring in the client, an HTTP stack and the high-level server.
    postpone("mcp")
    postpone("mcp.server")
    with _hiding(_OPTIONAL), _models_built_on_first_use():
        return import_module(name)


def postpone(package: str) -> None:
    """Let its modules be imported, but run its `__init__` only if a name from that is asked for."""
    spec = None if package in sys.modules else find_spec(package)
    if spec is None or (loader := spec.loader) is None:
        return
    module = sys.modules[package] = module_from_spec(spec)

    def find(name: str) -> object:
        if name.startswith("__") or find_spec(f"{package}.{name}"):
            raise AttributeError(name)  # The import statement then looks for a module.
        del vars(module)["__getattr__"]
        loader.exec_module(module)
        return getattr(module, name)

    vars(module)["__getattr__"] = find
    parent, _, child = package.rpartition(".")
    if parent:
        setattr(sys.modules[parent], child, module)


@contextmanager
def _hiding(packages: tuple[str, ...]) -> Iterator[None]:
    hidden = [package for package in packages if package not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]
    try:
        yield
    finally:
        for package in hidden:
            del sys.modules[package]


@contextmanager
def _models_built_on_first_use() -> Iterator[None]:
    """The SDK has hundreds, for every message of every version, and a connection needs about twenty."""
    from pydantic import BaseModel

    BaseModel.model_config["defer_build"] = True
    try:
        yield
    finally:
        del BaseModel.model_config["defer_build"]
