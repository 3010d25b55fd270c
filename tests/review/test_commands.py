import contextlib
from pathlib import Path

import pytest

from tests.support.agents import Pi
from tests.support.github import GitHub
from tests.support.repositories import git, hook, with_remote

BYPASS = "--policy", "bypass"


@pytest.fixture(autouse=True)
def serving(host):
    """So that commands share one host, and need not each start their own."""


def test_a_worktrees_changes_are_shown_shipped_and_then_cleaned_up(machine, shop):
    bare = with_remote(machine)
    script = "mv b.txt './-b é'; echo two >> a.txt; printf '\\0' > c.bin"
    thread = machine.json("run", f"bash: {script}", "--worktree", *BYPASS)["id"]
    machine.cli("thread", "rename", thread, "-Move b", status=2)
    machine.cli("thread", "rename", thread, "--", "-Move b")
    assert machine.cli("diff", thread).stdout.split("\n") == [
        *("R b.txt → -b é  +0 -0", "M a.txt  +1 -0", "@@ -1 +1,2 @@", " one", "+two", ""),
        *("A c.bin  binary", ""),
    ]
    with contextlib.closing(GitHub(machine)) as github:
        assert "Commit the changes first" in machine.cli("pr", thread, status=1).stderr
        refusing = hook(shop / ".git", "pre-commit", "echo lint failed; exit 1")
        assert "lint failed" in machine.cli("commit", thread, status=1).stderr
        refusing.unlink()
        assert machine.json("commit", thread)["message"] == "-Move b"
        refusing = hook(bare, "pre-receive", "echo not today; exit 1")
        assert "not today" in machine.cli("push", thread, status=1).stderr
        refusing.unlink()
        url = machine.cli("pr", thread).stdout.strip()
        [made], shown = github.created, machine.json("show", thread)
    assert (made["title"], made["baseRefName"], made["body"]) == ("-Move b", "main", "- -Move b")
    assert shown["pull_request"] == url
    assert git(bare, "log", "-1", "--format=%s", made["headRefName"]) == "-Move b"
    assert len(machine.json("diff", thread, "--stat")) == 3
    assert machine.json("diff", thread, "--uncommitted") == []

    Path(shown["directory"], "run.log").write_text("only here")
    assert "holds ignored run.log" in machine.cli("thread", "close", thread).stderr
    assert len(machine.json("worktrees", "--clean")) == 1
    assert "--force" in machine.cli("worktrees", "--remove", shown["branch"], status=1).stderr
    assert machine.json("worktrees", "--remove", shown["branch"], "--force") == []


def test_in_a_shared_checkout_only_the_threads_files_are_committed_or_rewound(machine, shop):
    bare = with_remote(machine)
    machine.write("shop/b.txt", "the user's\n")
    git(shop, "add", "b.txt")
    thread = machine.json("run", "bash: echo new > new.txt", *BYPASS)["id"]
    machine.cli("run", "bash: echo two > a.txt", "--thread", thread)
    assert [file["path"] for file in machine.json("diff", thread, "--turn", "2")] == ["a.txt"]
    assert [turn["files"] for turn in machine.json("rewind", thread)] == [1, 1]
    preview = machine.cli("rewind", thread, "2", "--unsure").stdout
    assert "Would take back 1 file and 3 items" in preview
    assert (shop / "a.txt").read_text() == "two\n"
    machine.cli("rewind", thread, "2", "--unsure", "--yes")
    assert (shop / "a.txt").read_text() == "one\n"
    machine.cli("rewind", thread, "--undo")

    assert machine.json("commit", thread, "-m", "Mine")["files"] == ["a.txt", "new.txt"]
    assert git(shop, "status", "--short") == "M  b.txt"
    assert "1 other file" in machine.cli("commit", thread, status=1).stderr
    with contextlib.closing(GitHub(machine)):
        assert "cannot come from main" in machine.cli("pr", thread, status=1).stderr
    assert git(bare, "log", "--format=%s", "main") == "Start"


def test_a_race_is_checked_compared_and_decided(machine, shop, model):
    (pi := Pi(machine)).set_up()
    machine.configure('[workspaces."~/shop"]\ncheck = "grep -q fixed a.txt"')
    model.scenes["fix it"] = [pi.run("echo fixed > a.txt")]  # a tool that Claude Code lacks
    entrants = "--with", "claude", "--with", "pi:scripted/two"
    claude, pi = machine.json("race", "start", "fix it", *entrants, *BYPASS)
    assert (claude["check"], claude["files"]) == ("failed", [])
    assert (pi["check"], pi["files"][0]["path"], pi["model"]) == ("passed", "a.txt", "scripted/two")
    assert claude["cost_usd"] and pi["seconds"] and claude["worktree"] != pi["worktree"]
    assert [it["settled"] for it in machine.json("race", "keep", pi["id"])] == [True, False]
    assert (shop / "a.txt").read_text() == "one\n" and len(machine.json("worktrees")) == 2
