"""Faults that people report in tools of this kind, where no feature's own tests cover them."""

import contextlib
import json
import subprocess
import time

import pytest

from linkcode_tui.agents.claude.history import ClaudeHistory
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.requests import Answer
from linkcode_tui.sessions import pull_requests
from tests.support.agents import Claude
from tests.support.github import GitHub
from tests.support.hosts import hosted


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
