import random
from fractions import Fraction

import pytest

from linkcode_tui.host.organise.settling import Settling
from linkcode_tui.host.services import Services
from linkcode_tui.model.settings import Settings
from linkcode_tui.model.thread.pull_requests import PullRequest
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.model.thread.settling import DAY, settles_at
from linkcode_tui.model.thread.summary import Thread, rank_between

IDLE = Thread(id="t", agent="claude", directory="/", created_at=100, active_at=200)
INACTIVE = 200 + 3 * DAY


def pull(state, ended_at=None):
    return PullRequest(url="u", number=1, state=state, ended_at=ended_at)


def due(thread, is_current=True, **rules):
    return settles_at(thread, Settings(**rules), pull_request_is_current=is_current)


@pytest.mark.parametrize(
    ("changes", "moment"),
    [
        ({}, INACTIVE),
        ({"pin_rank": Fraction(1)}, INACTIVE),
        ({"pull_request": pull("open")}, INACTIVE),
        ({"pull_request": pull("merged", 150)}, 0),
        ({"pull_request": pull("closed", 150)}, 0),
        ({"pull_request": pull("merged", 50)}, INACTIVE),
        ({"pull_request": pull("merged", 150), "resumed_at": 160}, INACTIVE),
        ({"status": "running"}, None),
        ({"status": "awaiting_input"}, None),
        ({"background_tasks": 1}, None),
        ({"kept_active": True, "pull_request": pull("merged", 150)}, None),
    ],
)
def test_the_default_rules(changes, moment):
    assert due(IDLE.but(**changes)) == moment


def test_work_prevents_settling_and_no_rule_or_failed_lookup_hastens_it():
    chance, never = random.Random(1), float("inf")
    for _ in range(2_000):
        state = chance.choice(["open", "merged", "closed"])
        thread = IDLE.but(
            status=chance.choice(["idle", "stopped", "running", "awaiting_input", "starting"]),
            background_tasks=chance.choice([0, 0, 1]),
            resumed_at=chance.uniform(0, 300),
            pull_request=pull(state, None if state == "open" else chance.uniform(1, 300)),
        )
        moment = due(thread)
        assert (moment is None) == thread.at_work
        assert due(thread, is_current=False) == due(thread.but(pull_request=None))
        for rule in ("settle_after_days", "settle_on_merge", "settle_on_close"):
            relaxed = due(thread, **{rule: False})
            assert (never if relaxed is None else relaxed) >= (never if moment is None else moment)


async def test_the_outcome_is_stored_and_unsettling_holds_until_new_activity(machine):
    now = [INACTIVE - 1]
    machine.configure()
    services = Services(machine.paths, "tag", "")
    services.store.observers.clear()
    settling = Settling(services.store, services.configuration, lambda: now[0])
    filing = Filing(100, 200, pin_rank=Fraction(1))
    state = services.sessions.add(ThreadRecord("t", Agent("claude"), Place("/"), filing)).state

    def is_settled_at(moment):
        now[0] = moment
        settling.sweep()
        return state.thread.settled

    assert not is_settled_at(INACTIVE - 1)
    state.change(filing.titled("Renamed"))
    assert is_settled_at(INACTIVE) and state.thread.pin_rank is None
    services.configuration.change(["settle_after_days"], 30)
    assert is_settled_at(INACTIVE)
    settling.unsettle("t")
    assert not is_settled_at(1e11)
    state.note_activity()
    assert is_settled_at(1e11)


def test_there_is_always_a_rank_between_two_pins():
    chance, ranks = random.Random(2), []
    for _ in range(300):
        place = min(len(ranks), chance.choice([0, 1, 1, 1, len(ranks)]))
        ends = [None, *ranks, None]
        ranks.insert(place, rank_between(ends[place], ends[place + 1]))
    assert ranks == sorted(set(ranks))
