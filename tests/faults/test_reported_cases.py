"""Faults that people report in tools of this kind, where no feature's own tests cover them."""

import contextlib
import json
import re
import subprocess
import tempfile
import time

import pytest

from linkcode_tui.agents.claude.history import ClaudeHistory
from linkcode_tui.host.organise import pull_requests
from linkcode_tui.model.approvals.requests import Answer
from linkcode_tui.model.errors import LinkCodeError
from tests.support.agents import Claude
from tests.support.github import GitHub
from tests.support.hosts import hosted
from tests.support.machine import ACP_AGENT, LINKCODE
from tests.support.ui import opened
from tests.support.waiting import require, until

MARKUP = "[/ [/dim] x [b + [a=1,b=2]"


async def test_a_question_expires_with_its_agent(machine, model):
    model.scenes["paint"] = [Claude(machine).ask("Which colour?")]
    async with hosted(machine) as client:
        thread = await client.until(await client.send("paint"), lambda it: it.requests)
        [question] = thread.requests
        machine.agents()[0].kill()
        assert not (await client.until(thread, lambda it: it.status == "stopped")).requests
        with pytest.raises(LinkCodeError, match="expired"):
            await client.environment.answer(question.id, Answer(decision="deny"))
        assert (await client.texts(await client.turn("say: back", thread)))[-1] == "back"


async def test_huge_and_oddly_begun_transcripts_are_listed_where_they_belong(machine):
    def row(text, **more):
        message = {"role": "user", "content": text}
        return json.dumps({"parentUuid": None, "type": "user", "message": message, **more}) + "\n"

    place = {"cwd": "/work/a-b.c"}
    machine.write("projects/-work-a-b-c/huge.jsonl", row("huge " * (5 << 20), **place))
    machine.write("projects/-work-a-b-c/odd.jsonl", row("odd") + row("next", **place))
    entries = await ClaudeHistory(machine.home).entries()
    found = {(entry.title.split()[0], entry.directory) for entry in entries}
    assert found == {("huge", place["cwd"]), ("odd", place["cwd"])}


async def test_an_old_merge_settles_nothing_and_a_new_one_settles_for_good(
    machine, other, monkeypatch
):
    def git(*words):
        subprocess.run(["git", *words], cwd=machine.project, check=True)

    monkeypatch.setattr(pull_requests, "SHORTEST_GAP_SECONDS", 0.01)
    git("remote", "add", "origin", "git@github.com:acme/shop.git")
    git("checkout", "-qb", "fix")
    with contextlib.closing(GitHub(machine)) as github:
        github.add(1, "MERGED", branch="fix", at=time.time() - 300)
        async with hosted(machine) as client:
            for _ in range(2):
                thread = await client.until(await client.turn("hi"), lambda it: it.pull_request)
                assert not thread.settled
            url = github.add(2, "MERGED", branch="fix")
            await client.turn("this thread prompts a lookup")
            await client.until(thread, lambda it: it.settled)

        git("checkout", "-qb", "main")  # the branch had no commit, so this deletes it
        github.is_down = True
        async with hosted(machine) as client:
            await client.environment.link_pull_request((await client.turn("hi")).id, url)
            thread = await client.environment.thread(thread.id)
        assert thread.settled and thread.pull_request.url == url


async def test_always_allow_needs_no_rule_from_the_agent(machine):
    prompt = "bash: touch $(echo made)"  # Claude Code suggests none for a substitution
    async with hosted(machine) as client:
        thread = await client.until(await client.send(prompt), lambda it: it.requests)
        await client.environment.answer(thread.requests[0].id, Answer(decision="always"))
        await client.until(thread, lambda it: not it.at_work)
        (machine.project / "made").unlink()
        await client.turn(prompt, thread)
        assert (machine.project / "made").exists()
        await client.until(await client.send(prompt), lambda it: it.requests)
    assert not [*machine.home.glob(".claude/settings*"), *machine.project.glob(".claude/*")]


async def test_a_result_of_one_huge_line_is_shown_shortened(ui):
    await ui.turn(f"dump {12 << 20}")
    await ui.press("ctrl+o")
    await ui.shows("xxxxxxxx")
    call = ui.app.main.transcript.document.items[1]
    assert "12,518,912 characters left out" in call.output and len(call.output) < 65_000


async def test_markup_in_output_a_toast_and_the_placeholder_is_shown_as_typed(machine):
    machine.configure(other=ACP_AGENT)
    (folder := machine.home / "[" / "dim] [b").mkdir(parents=True)
    async with opened(machine, size=(160, 70), agent="other", directory=folder) as ui:
        await ui.shows("do in ~/[/dim] [b?")
        await ui.send("everywhere " + json.dumps(MARKUP))
        await ui.answer(1, f"$ {MARKUP}")
        await ui.shows(f"│     {MARKUP}", f"Thinking: {MARKUP}", f"◦ {MARKUP}", "◦ Idle")
        await ui.run("Link a pull request")
        await ui.pick(MARKUP)
        await ui.until(lambda: f"{MARKUP} is not" in "".join(ui.lines))


@pytest.mark.parametrize("setting", ["off", "on"])
def test_a_copy_in_tmux_over_ssh_arrives_or_is_shown(machine, other, window, setting):
    """The pty is the user's terminal, with a tmux client on it."""
    machine.cli("run", 'say "make all"')
    config = machine.write("tmux.conf", f"set -s set-clipboard {setting}")
    with tempfile.TemporaryDirectory() as folder:
        tmux = [require("tmux"), "-u", "-f", config, "-S", f"{folder}/s", "new", LINKCODE]
        terminal = window(program=tmux, SSH_CONNECTION="a 1 b 22", SSH_TTY="/dev/pts/0")
        terminal.shows("│ make all")
        terminal.type("\x1b[Z")
        terminal.shows("y Copy")
        terminal.type("y")
        terminal.shows("\nmake all ", "If it did not arrive, select it above")
        if setting == "on":
            until(lambda: re.search(rb"\x1b\]52;\w*;bWFrZSBhbGw=", terminal.output))
        assert b"Copied" not in terminal.output
