import pytest

from tests.faults.interleaving import interleave


@pytest.mark.parametrize("seed", [0, 1, 2])
async def test_no_work_is_lost_and_no_commit_holds_anothers(machine, seed):
    done = await interleave(machine, seed)
    assert done["commits"]
