import pytest

from tests.support.agents import AGENTS
from tests.support.ui import opened


@pytest.fixture(params=AGENTS, ids=lambda kind: kind.name)
def agent(request, machine):
    agent = request.param(machine)
    agent.set_up()
    return agent


@pytest.fixture
async def ui(agent, machine):
    async with opened(machine, agent=agent.name) as ui:
        yield ui
