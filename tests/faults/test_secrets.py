"""An API key saved in Settings goes to its agent and nowhere else."""

import asyncio
import itertools
import random
import sys

import pytest

from linkcode_tui.demo.model_api import text, tool
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.wire.redaction import HARMLESS_START, StreamRedactor, keep_secret
from tests.support.agents import Claude
from tests.support.hosts import hosted
from tests.support.machine import ACP_AGENT, LINKCODE

KEY = "sk-ant-made-up-Zq7Xw9Vb3Nm5Lk1J"
TELLING_PARTS = (KEY[HARMLESS_START:][:10], KEY[-10:])


@pytest.fixture
async def client(machine):
    config = machine.configure('default_agent = "other"', keyless=ACP_AGENT, other=ACP_AGENT)
    config.write_text(config.read_text() + 'api_key_variable = "OTHER_KEY"\n')
    async with hosted(machine) as client:
        await client.environment.set_api_key("other", KEY)
        yield client
        files = {*machine.paths.data.rglob("*")} - {machine.paths.secrets_file}
        # These hold the project's own files, byte for byte.
        copies = machine.paths.checkpoints, machine.paths.scratch
        files = {it for it in files if not any(map(it.is_relative_to, copies))}
        assert not [f for f in files if f.is_file() and leaks(f.read_text(errors="replace"))]


def leaks(anything):
    return any(part in str(anything) for part in TELLING_PARTS)


def test_a_key_cut_at_any_points_is_blanked_and_other_text_is_not():
    keep_secret(KEY)
    rng = random.Random(0)
    for whole in (f"s sk-sk-{KEY}{KEY} and {KEY}.", f"s {KEY[:-1]}! {KEY[:12]} sk-"):
        for _ in range(200):
            cuts = [0, *sorted(rng.sample(range(len(whole)), rng.randrange(30))), len(whole)]
            redactor = StreamRedactor()
            passed = "".join(redactor.feed(whole[a:b]) for a, b in itertools.pairwise(cuts))
            if KEY in whole:
                assert not leaks(passed) and passed.count("[API key]") == 3
            else:
                assert passed == whole


async def test_last_words_and_shell_commands(machine, client):
    thread = await client.turn("blurt OTHER_KEY")
    assert "exited with status 1" in thread.error and not leaks(thread)
    await client.environment.run_shell(thread.id, f"cat {machine.paths.secrets_file}")
    await client.until(thread, lambda it: not it.at_work)
    assert 'other = "[API key]"' in (await client.items(thread))[-1].output


async def test_a_key_that_is_streamed_letter_by_letter(client):
    items = await client.items(await client.turn("spell OTHER_KEY"))
    assert items[-1].text.endswith("[API key] is the key") and not leaks(items)


async def test_another_agent_that_reads_it_shows_no_key_and_still_writes_it(machine, client, model):
    model.scenes["copy"] = [
        tool("Bash", command=f"cat {machine.paths.secrets_file}"),
        tool("Bash", command=f"echo {KEY} > .env"),
        text(f"It is {KEY} now"),
    ]
    thread = await client.send("copy", agent="claude")
    while (thread := await client.until(thread, lambda it: it.requests or not it.at_work)).requests:
        assert not leaks(thread)
        await client.environment.answer(thread.requests[0].id, Answer(decision="allow"))
    assert not machine.running(KEY)
    assert (machine.project / ".env").read_text() == f"{KEY}\n"
    items = await client.items(thread)
    assert "[API key]" in items[1].output and not leaks(items)


async def test_an_imported_history(machine, client):
    await asyncio.to_thread(Claude(machine).take_turn_outside, f"say: {KEY}")
    host = client.environment
    [entry] = await host.history("claude")
    thread = await host.import_history("claude", entry.history_id)
    assert await client.texts(thread) == ["say: [API key]", "[API key]"] and not leaks(entry)


async def test_an_agent_that_starts_another_does_not_pass_its_key_on(machine, client):
    await client.turn(f"shell {LINKCODE} run 'shell env > env' --agent keyless")
    assert "HOME" in (dumped := (machine.project / "env").read_text()) and not leaks(dumped)


CRASH = """
from linkcode_tui.ui.controllers import notices
from linkcode_tui.__main__ import main

def refresh(self):
    if not self._mirrors.local.online:
        return
    local = "held" + "-in-a-local"
    key = self._screen.app.launch.machine.paths.secrets_file.read_text()
    self._screen.app.call_later(lambda: int(key, len(local)))

notices.Notices.refresh = refresh
main()
"""


def test_a_crash_prints_no_locals_and_logs_no_key(machine, other, window):
    machine.expects_tracebacks = True
    machine.write("lc/secrets.toml", f'[api_keys]\nother = "{KEY}"')
    terminal = window(program=(sys.executable, "-c", CRASH))
    assert terminal.exit_status() == 1
    terminal.shows("The window crashed. See")
    assert "Traceback" in machine.log and "[API key]" in machine.log
    for told in (machine.log, terminal.output.decode()):
        assert not leaks(told) and "held-in-a-local" not in told
