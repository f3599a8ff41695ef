import anyio
import pytest

from tests.sync.devices import Fleet


@pytest.fixture
async def fleet(tmp_path, repo):
    repo.commit("Start the shop", {"README.md": "A shop\n"})
    async with anyio.create_task_group() as tasks:
        yield (made := Fleet(tasks, tmp_path, repo))
        for device in made.devices:
            await device.stop()
