import pytest

from tests.support.machine import ACP_AGENT
from tests.support.ui import opened


@pytest.fixture
def other(machine):
    """New threads get the small ACP agent, which starts at once and misbehaves on demand."""
    machine.configure('default_agent = "other"', other=ACP_AGENT)


@pytest.fixture
async def ui(machine, other):
    async with opened(machine) as ui:
        yield ui
