"""An agent's life on its own, with an agent that does as each test says."""

import asyncio
import random
from types import SimpleNamespace
from typing import get_args

import pytest

from linkcode_tui.agents.base import Prompt
from linkcode_tui.agents.events import TurnEnded
from linkcode_tui.host.thread import lifecycle
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.life import TRANSITIONS, Happening, Life, Phase


class Agent:
    def __init__(self):
        self.exited, self.has_ended, self.interrupts = asyncio.Event(), False, 0
        self.connection = self
        self.process = SimpleNamespace(describe_exit=lambda: "exited with status 3.")

    async def lost(self):
        await self.exited.wait()

    async def end(self, patiently):
        await asyncio.sleep(0)
        self.has_ended = True

    async def send(self, prompt):
        await self.exited.wait()

    async def interrupt(self):
        self.interrupts += 1


class Thread:
    """Both the starter and the owner."""

    label, has_background_work, idle_seconds = "Agent", False, 0

    def __init__(self):
        self.agents, self.phases, self.told, self.steps = [], [], [], {}
        self.lifecycle = lifecycle.Lifecycle(self, self)

    async def _step(self, name):
        await asyncio.sleep(0)
        if isinstance(step := self.steps.get(name), Exception):
            raise step
        if step == "hangs":
            await asyncio.Future()

    async def prepare(self, variables):
        await self._step("prepare")

    async def launch(self, variables):
        await self._step("launch")
        assert all(agent.has_ended for agent in self.agents), "Two agents would share a history"
        self.agents.append(Agent())
        return self.agents[-1]

    async def configure(self, agent):
        await self._step("configure")

    def life_changed(self, life):
        if self.phases[-1:] != [life.phase]:
            self.phases.append(life.phase)

    def start_failed(self, error, is_awaited):
        self.told.append(error.message)

    def agent_gone(self, ending):
        self.told += [ending.message] if ending else []

    def agent_started(self): ...
    def turn_began(self): ...
    def turn_ended(self, ending): ...
    def ready_for_more(self, ending): ...

    async def is_stopped(self):
        while self.lifecycle.life.phase != "stopped":
            await asyncio.sleep(0)
        return all(agent.has_ended for agent in self.agents)


@pytest.fixture
async def thread():
    return Thread()


def test_every_phase_is_reached_and_leads_back_to_stopped():
    assert set(TRANSITIONS.values()) == set(get_args(Phase))
    chance, life = random.Random(1), Life()
    for _ in range(1_000):
        life = life.after(chance.choice([it for it in get_args(Happening) if life.allows(it)]))
        ended = life.after("stop") if life.allows("stop") else life
        assert (ended.after("gone") if ended.allows("gone") else ended) == Life()


@pytest.mark.parametrize(
    ("step", "fault", "told"),
    [
        ("prepare", LinkCodeError("No worktree."), "No worktree."),
        ("launch", KeyError("x"), "Agent did not start: 'x'."),
        ("launch", ModuleNotFoundError(name="gone"), "gone"),
        ("launch", "hangs", "Agent did not answer"),
        ("configure", TypeError("nonsense"), "Agent did not start: nonsense."),
        ("configure", "hangs", "Agent did not answer"),
    ],
)
async def test_every_failed_start_takes_one_path(thread, monkeypatch, step, fault, told):
    monkeypatch.setattr(lifecycle, "ANSWER_SECONDS", 0.01 if fault == "hangs" else 60)
    thread.steps[step] = fault
    with pytest.raises(LinkCodeError, match=told) as raised:
        await thread.lifecycle.start({})
    assert await thread.is_stopped()
    assert thread.told == [raised.value.message]
    assert thread.phases == ["starting", "stopping", "stopped"]


async def test_an_agent_that_exits_between_turns_is_reported(thread):
    (await thread.lifecycle.start({})).exited.set()
    assert await thread.is_stopped()
    assert thread.told == ["Agent exited with status 3."]


async def test_a_start_during_a_stop_waits_for_the_old_process(thread):
    first = await thread.lifecycle.start({})
    thread.lifecycle.stop()
    assert await thread.lifecycle.start({}) is not first
    assert thread.phases == ["starting", "ready", "stopping", "restarting", "starting", "ready"]
    await thread.lifecycle.stop()


async def test_an_early_interrupt_is_repeated_for_that_turn_alone(thread):
    life = thread.lifecycle
    agent = await life.start({})
    for is_interrupted in (True, False):
        life.begin_turn()
        if is_interrupted:
            await life.interrupt()
        life.agent_began_turn()
        await asyncio.sleep(0)
        life.end_turn(TurnEnded("completed"))
        assert agent.interrupts == 2
    await life.stop()


@pytest.mark.parametrize(("text", "is_stopped"), [("hello", True), ("/compact", False)])
async def test_only_a_command_may_be_taken_in_silence(thread, monkeypatch, text, is_stopped):
    agent = await thread.lifecycle.start({})
    monkeypatch.setattr(lifecycle, "ANSWER_SECONDS", 0.001)
    thread.lifecycle.begin_turn()
    sending = asyncio.create_task(thread.lifecycle.send(agent, Prompt(text, ())))
    await asyncio.wait([sending], timeout=0.05)
    assert (thread.lifecycle.agent is None) == is_stopped
    sending.cancel()
    await thread.lifecycle.stop()


@pytest.mark.parametrize("seed", range(20))
async def test_whatever_happens_every_start_is_answered_and_no_agent_is_left(thread, seed):
    chance, life, starts = random.Random(seed), thread.lifecycle, []
    moves = [
        lambda: starts.append(asyncio.create_task(life.start({}))),
        life.stop,
        lambda: life.fail("It misbehaved."),
        lambda: life.agent and life.begin_turn(),
        lambda: life.end_turn(TurnEnded(chance.choice(["completed", "signed_out"]))),
        lambda: life.restart_when_free({}),
        lambda: thread.agents and thread.agents[-1].exited.set(),
        lambda: thread.steps.update(configure=chance.choice([None, None, LinkCodeError("No.")])),
    ]
    for _ in range(200):
        chance.choice(moves)()
        for _ in range(chance.choice([0, 1, 2, 10])):
            await asyncio.sleep(0)
    async with asyncio.timeout(10):
        outcomes = await asyncio.gather(*starts, return_exceptions=True)
        await life.stop()
    assert all(isinstance(outcome, Agent | LinkCodeError) for outcome in outcomes)
    assert life.life == Life() and await thread.is_stopped()
    assert not any("Two agents" in message for message in thread.told)
