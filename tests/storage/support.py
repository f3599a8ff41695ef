from pathlib import Path

import anyio

from sidecar.model import requests
from sidecar.model.backups import BackUp, Restore
from tests.helpers import PATIENCE_S


def store_of(home, scope="project"):
    [path] = Path(home.path).glob("user/memory.duckdb" if scope == "user" else "projects/*/memory.duckdb")
    return path


async def backups(api):
    listed = await api.service.safekeeping.backups(api.caller, requests.Request())
    return [(backup.id, backup.occasion) for backup in listed.backups]


async def back_up(api, to=None):
    return await api.service.safekeeping.back_up(api.caller, BackUp(to=to and str(to)))


async def restore(api, backup):
    return await api.service.safekeeping.restore(api.caller, Restore(backup=str(backup)))


async def until_backed_up(api, wanted):
    with anyio.fail_after(PATIENCE_S):
        while await backups(api) != wanted:
            api.service._upkeep.wake()
            await anyio.sleep(0.02)
