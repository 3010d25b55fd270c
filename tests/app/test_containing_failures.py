"""A host or a part of the window that fails takes nothing else with it."""

import asyncio
import itertools
import time
from types import SimpleNamespace

import pytest

from linkcode_tui.client.channel import Channel
from linkcode_tui.client.mirror import FIRST_RETRY_SECONDS, Mirror
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.feed import Changes
from linkcode_tui.ui.controllers.preferences import Preferences
from linkcode_tui.ui.controllers.thread_list import ThreadList
from tests.support.waiting import eventually


class FailingMachine:
    """It connects, and then `changes` fails after so many answers."""

    def __init__(self, error, answers):
        self.error, self.answers, self.connected_at = error, answers, []

    async def connect(self, *, window):
        self.connected_at.append(time.monotonic())
        sequences = itertools.count()

        async def changes():
            if (sequence := next(sequences)) < self.answers:
                return Changes(sequence=sequence)
            raise self.error

        return Channel(SimpleNamespace(changes=changes), None, lambda: asyncio.sleep(0))


@pytest.mark.parametrize(
    ("error", "answers"),
    [(LinkCodeError("No room."), 0), (LinkCodeError("No room."), 1), (ValueError("No room."), 0)],
)
async def test_a_host_whose_changes_fail_is_tried_less_and_less_often(error, answers):
    machine, told = FailingMachine(error, answers), []
    mirror = Mirror("devbox", machine, lambda mirror, *_: told.append(str(mirror.problem)))
    following = asyncio.create_task(mirror.keep_up())
    await eventually(lambda: len(machine.connected_at) == 4)
    following.cancel()
    for number, (earlier, later) in enumerate(itertools.pairwise(machine.connected_at)):
        assert later - earlier >= FIRST_RETRY_SECONDS * 2**number * 0.9
    assert any("No room." in problem for problem in told)


@pytest.mark.parametrize(
    ("controller", "method"),
    [(Preferences, "mirror_updated"), (ThreadList, "refresh"), (ThreadList, "thread_opened")],
)
async def test_a_failing_controller_is_reported_and_the_rest_go_on(
    machine, other, ui, monkeypatch, caplog, controller, method
):
    machine.expects_tracebacks = True
    monkeypatch.setattr(controller, method, lambda *_: 1 / 0)
    await ui.turn('say "first"')
    await ui.press("ctrl+n")
    await ui.shows("Something went wrong: ZeroDivisionError")
    await ui.turn('say "still\\u0020here"')
    await ui.shows("still here")
    assert 1 <= sum(bool(record.exc_info) for record in caplog.records) <= 2
