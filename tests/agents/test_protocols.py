"""The less usual ends and errors that each agent's own schema allows."""

import os

import pytest

from linkcode_tui.demo.model_api import Reply, text, tool
from tests.support.agents import Codex, OpenCode, Pi
from tests.support.hosts import hosted
from tests.support.machine import ACP_AGENT

CUT_SHORT = Reply((text("half a"),), stop_reason="max_tokens")
PI_EXTENSION = """
export default function (pi) {
  pi.registerCommand("hurry", {
    handler: async (_, context) => { await context.ui.confirm("Quick!", "", { timeout: 300 }); },
  });
  pi.on("turn_start", () => { throw new Error("out of cheese"); });
}
"""


@pytest.fixture
async def client(machine):
    machine.configure(other=ACP_AGENT, resuming=[*ACP_AGENT, "--resuming"])
    async with hosted(machine) as client:
        yield client


async def test_opencode_recovers_from_an_overflow_and_tells_of_a_reply_cut_short(machine, model):
    OpenCode(machine).set_up()
    todo = {"content": "Dig", "status": "blocked", "priority": "high"}
    model.scenes["long"] = [tool("todowrite", todos=[todo]), CUT_SHORT]
    overflows = [Reply(status=400, error="prompt is too long: 213462 tokens > 200000 maximum")]
    async with hosted(machine) as client:
        thread = await client.turn("long", agent="opencode")
        assert "length limit" in thread.error
        assert (await client.items(thread))[1].entries[0].status == "pending"
        script = model.api.script
        model.api.script = lambda exchange: overflows.pop() if overflows else script(exchange)
        assert (await client.turn("say: more", thread)).error is None
        assert (await client.texts(thread))[-2:] == ["Context compacted", "more"]


async def test_pi_tells_of_errors_in_words_and_of_its_extensions(machine, model):
    Pi(machine).set_up()
    machine.write(".pi/agent/extensions/mine.js", PI_EXTENSION)
    model.scenes["long"] = [CUT_SHORT]
    async with hosted(machine) as client:
        thread = await client.turn("long", agent="pi")
        assert "length limit" in thread.error
        assert "mine.js failed: out of cheese" in " ".join(await client.texts(thread))
        assert (await client.turn("fail: 404", thread)).error == "Scripted 404 (404)"
        assert not (await client.turn("/hurry", thread)).error


async def test_codex_does_not_run_without_a_configuration_that_is_broken(machine, model):
    Codex(machine).set_up("oops")
    # Its defaults would reach for OpenAI.
    os.environ["HTTPS_PROXY"] = machine.variables["ANTHROPIC_BASE_URL"]
    async with hosted(machine) as client:
        thread = await client.turn("hello", agent="codex")
    assert "cannot read its configuration" in thread.error and "config.toml:1" in thread.error
    assert thread.queue[0].text == "hello"


async def test_acp_errors_are_told_apart_and_a_passing_one_keeps_the_history(machine, client):
    machine.write("shop/error-code", "-32800")
    thread = await client.turn("hello", agent="other")
    assert thread.interrupted and not thread.error
    code = machine.write("shop/error-code", "-32003")
    assert (await client.turn("hello", thread)).hit_limit
    await client.environment.stop(thread.id)
    code.write_text("-32004")
    for _ in range(2):
        thread = await client.turn("hello", thread)
        assert thread.error == "other: Not now." and not thread.history_missing


async def test_acp_resumes_without_a_load_lists_by_pages_and_withdraws_requests(machine, client):
    host = client.environment
    assert await host.history("other") == []
    assert len(await host.history("resuming")) == 3
    thread = await client.turn("withdraw", agent="resuming")
    assert (await client.texts(thread))[-1] == "cancelled"
    await host.stop(thread.id)
    assert (await client.texts(await client.turn('say "back"', thread)))[-1] == "back"
