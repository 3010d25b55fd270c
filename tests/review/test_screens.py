from pathlib import Path

import pytest

from tests.support.machine import ACP_AGENT
from tests.support.repositories import git, hook, with_remote
from tests.support.ui import opened

pytestmark = pytest.mark.usefixtures("shop")


async def test_ten_background_starts_get_ten_worktrees_from_the_chosen_base(machine, shop):
    git(shop, "branch", "release")
    git(shop, "commit", "-qm", "Later", "--allow-empty")
    machine.configure(acp=ACP_AGENT)
    async with opened(machine, agent="acp") as ui:
        await ui.press("ctrl+b")
        await ui.pick("release")
        await ui.press(*[*"hello", "ctrl+s"] * 10)
        listed = lambda: [ref.thread for ref in ui.app.window.threads()]  # noqa: E731
        await ui.until(lambda: sum(thread.unread for thread in listed()) == 10)
        assert ui.thread.is_draft and not ui.draft and "new worktree from release" in ui.text
        assert len({thread.branch for thread in listed()}) == 10
        assert {git(it.directory, "log", "--format=%s") for it in listed()} == {"Start"}

        await ui.press("ctrl+t", "j", "X")
        await ui.answer(1, "holds nothing")
        await ui.shows("Removed the worktree")
        assert len(git(shop, "worktree", "list").splitlines()) == 10


async def test_a_task_that_cannot_have_a_worktree_keeps_its_prompt(machine):
    machine.configure('[workspaces."~/shop"]\nnew_worktree = true\nbase_branch = "gone"')
    async with opened(machine) as ui:
        await ui.press(*"hello", "ctrl+s")
        await ui.shows("no branch named gone")
        await ui.until(lambda: ui.draft == "hello")


async def test_a_review_is_live_and_its_comments_become_one_message(ui, machine, shop, model):
    bare = with_remote(machine)
    await ui.press("ctrl+b", "enter")
    await ui.switch_to("Policy: Bypass permissions")
    await ui.turn("bash: echo two > a.txt; echo [b]new > c.txt")
    await ui.shows("linkcode/bash-echo-two", "2 files changed")
    await ui.press("ctrl+r")
    await ui.shows("2 files +2 -1", "1 - one", "1 + two")
    await ui.press("s")
    await ui.until(lambda: any("- one" in line and "+ two" in line for line in ui.lines))
    Path(ui.thread.directory, "a.txt").write_text("three\n")
    await ui.shows("+ three")
    await ui.press("c", *"Why three?", "enter")
    Path(ui.thread.directory, "a.txt").write_text("above\nthree\n")
    await ui.shows("+ above", "Why three?")
    await ui.press("right", "c", *"Rename it", "enter", "escape")
    await ui.press("ctrl+r", "m")
    await ui.answer(1)
    await ui.until(lambda: model.heard("Why three?"))
    assert (
        model.exchanges[-1]
        .prompts[-1]
        .endswith("a.txt:2\n> three\nWhy three?\n\nc.txt:1\n> [b]new\nRename it")
    )

    await ui.reaches("idle")
    refusing = hook(shop / ".git", "pre-commit", "echo lint failed; exit 1")
    await ui.press("ctrl+r", "C", *"Say three", "enter")
    await ui.shows("lint failed")
    refusing.unlink()
    await ui.press("escape", "enter")
    await ui.shows("Committed")
    await ui.press("P")
    await ui.answer(1)
    await ui.shows("Pushed")
    assert git(bare, "log", "-1", "--format=%s", ui.thread.branch) == "Say three"

    await ui.press("escape")
    git(place := ui.thread.directory, "commit", "-qm", "More", "--allow-empty")
    await ui.shows("↑1")
    await ui.press("ctrl+b")
    await ui.pick("New thread in this")
    await ui.until(lambda: ui.thread.is_draft)
    await ui.turn("say: hi")
    assert ui.thread.directory == place


async def test_rewinding_previews_returns_the_prompt_and_can_be_undone(ui, shop):
    await ui.switch_to("Policy: Bypass permissions")
    await ui.turn("say: kept")
    await ui.turn("bash: cp a.txt copy.txt; rm a.txt; echo two >> copy.txt")
    await ui.run("Rewind to")
    await ui.pick("bash")
    await ui.answer(1, "A a.txt", "1 + one")
    await ui.answer(2, "D copy.txt")
    await ui.until(lambda: ui.draft.startswith("bash:") and "finished" not in ui.text)
    assert "Rewound" in ui.text and not git(shop, "status", "--short")
    assert ui.text.count("^b") == 1 and "^b Undo" in ui.text
    await ui.press("ctrl+b", "enter")
    await ui.until(lambda: "finished" in ui.text and not ui.draft)
    assert (shop / "copy.txt").read_text() == "one\ntwo\n"


async def test_a_race_is_started_compared_and_cleaned_up(machine, shop):
    machine.configure('[workspaces."~/shop"]\ncheck = "touch checked.log"', acp=ACP_AGENT)
    async with opened(machine) as ui:
        await ui.type("hello")
        await ui.run("Race this")
        for choice in ("Claude Code", "acp", "Start the"):
            await ui.pick(choice)
        await ui.until(lambda: ui.text.count("Check  passed") == 2)
        await ui.press("right", "K")
        await ui.answer(1)
        await ui.until(lambda: ui.thread.agent == "acp" and "Settled (1)" in ui.text)

        await ui.run("Close thread")
        await ui.answer(1, "ignored checked.log", "keep the worktree")
        await ui.until(lambda: ui.thread.is_draft)
        await ui.run("Clean up")
        await ui.pick("holds")
        await ui.answer(1, "ignored checked.log", "closes the settled thread")
        await ui.until(lambda: ui.text.count("holds ignored") == 1)
        await ui.pick("holds")
        await ui.answer(1, "ignored checked.log")
        await ui.shows("There is no worktree")
        assert len(git(shop, "worktree", "list").splitlines()) == 1
