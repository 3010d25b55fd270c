"""An agent that hangs, floods or writes nonsense harms only its own thread."""

import asyncio
import os

import pytest

from linkcode_tui.agents.claude.adapter import bundled_program
from linkcode_tui.host.thread import lifecycle
from linkcode_tui.wire.lines import read_messages
from tests.support.hosts import hosted
from tests.support.machine import ACP_AGENT


@pytest.fixture
async def client(machine, other):
    async with hosted(machine) as client:
        yield client


async def stopped_alone(client, prompt):
    """Returns why it was stopped, once it and a bystander have each had another turn."""
    bystander = await client.turn('say "before"')
    unruly = await client.send(prompt)
    await client.turn('say "during"', bystander)
    unruly = await client.until(unruly, lambda thread: thread.status == "stopped")
    assert (await client.texts(bystander))[1::2] == ["before", "during"]
    assert (await client.texts(await client.turn('say "back"', unruly)))[-1] == "back"
    return unruly.error


async def test_endless_garbage(client):
    assert "100,000 lines in a row" in await stopped_alone(client, "scribble")


@pytest.mark.parametrize(
    ("prompt", "told"),
    [
        ("babble", "characters in one message"),
        ("nag", "200 requests at once"),
        ("pester", "10,000 messages unread"),
    ],
)
async def test_a_flood_of_valid_messages(client, prompt, told):
    assert told in await stopped_alone(client, prompt)


async def test_a_backlog_of_lines_leaves_the_loop_to_others():
    reader = asyncio.StreamReader()
    reader.feed_data(b"{}\n" * 1_000_000)
    other_work, count = asyncio.create_task(asyncio.sleep(0.02)), 0
    async for _ in read_messages(reader):
        if other_work.done() or (count := count + 1) == 1_000_000:
            break
    assert other_work.done()


async def test_an_interrupt_stops_an_agent_that_hangs(client, monkeypatch):
    monkeypatch.setattr(lifecycle, "INTERRUPT_SECONDS", 0.1)
    thread = await client.send("hang")
    while "hanging" not in await client.texts(thread):
        await asyncio.sleep(0.02)
    await client.environment.interrupt(thread.id)
    thread = await client.until(thread, lambda it: it.status == "stopped")
    assert "did not answer an interrupt" in thread.error


async def test_a_handshake_that_hangs_keeps_the_message(machine, client, monkeypatch):
    monkeypatch.setattr(lifecycle, "ANSWER_SECONDS", 0.1)
    machine.configure(mute=["sleep", "1007"])
    thread = await client.turn("hello", agent="mute")
    assert "did not answer" in thread.error and thread.queue[0].text == "hello"
    assert not machine.running("sleep 1007")


async def test_a_session_id_of_the_wrong_type_is_never_stored(machine, client):
    machine.configure(odd=[*ACP_AGENT, "--numbered"])
    thread = await client.turn("hello", agent="odd")
    assert "not text" in thread.error and thread.history_id is None


async def test_claude_code_outlives_garbage_but_not_an_endless_line(machine, client, model):
    """Its SDK stands between the pipe and us, so the other agents' tests do not cover it."""
    os.mkfifo(fifo := machine.home / "noise")
    noise = r'\377\376 noise\n[1]\n{"type":"assistant"}\n{"type":7}\n{}\n'
    script = f"printf '{noise}'; cat {fifo} /dev/zero & \"$@\" | cat"
    machine.configure(claude=["sh", "-c", script, "sh", str(bundled_program())])
    thread = await client.turn("say: hello", agent="claude")
    assert (await client.texts(thread))[-1] == "hello"
    await asyncio.to_thread(fifo.write_bytes, b"now")
    thread = await client.until(thread, lambda it: it.status == "stopped")
    assert "over 64 MB" in thread.error
