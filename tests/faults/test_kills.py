import pytest

from tests.faults.kills import survive
from tests.support.agents import Claude, Codex


@pytest.mark.parametrize(("kind", "victim", "seed"), [(Claude, "agent", 4), (Codex, "host", 1)])
async def test_nothing_is_lost_or_left_by_kill_9(machine, kind, victim, seed):
    (agent := kind(machine)).set_up()
    await survive(machine, agent, victim, seed)
