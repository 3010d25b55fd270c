import pytest

from tests.support.ui import opened


@pytest.fixture
async def ui(machine, other):
    async with opened(machine) as ui:
        yield ui
