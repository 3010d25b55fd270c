import contextlib
import subprocess
import time

import pytest

from tests.support.github import GitHub
from tests.support.machine import LINKCODE
from tests.support.waiting import until


@pytest.fixture
def github(machine):
    with contextlib.closing(GitHub(machine, ["github.com", "code.example"])) as github:
        yield github


def on_branch(machine, branch):
    remote = ["remote", "add", "origin", "git@github.com:acme/shop.git"]
    for words in (remote, ["checkout", "-qb", branch]):
        subprocess.run(["git", *words], cwd=machine.project, check=True)


def test_pins_and_settling_are_stored_and_a_message_reactivates(machine, other):
    thread = machine.json("run", "say: hi")["id"]
    assert machine.json("thread", "pin", thread)["pinned"]
    assert not machine.json("thread", "unpin", thread)["pinned"]
    machine.cli("thread", "pin", thread)
    settled = machine.json("thread", "settle", thread)
    assert settled["settled"] and not settled["pinned"]
    assert not machine.json("thread", "unsettle", thread)["settled"]
    machine.cli("thread", "settle", thread)
    assert not machine.json("run", "say: again", "--thread", thread)["settled"]


def test_inactivity_is_caught_up_at_the_next_start(machine):
    thread = machine.json("run", "say: hi")
    until(lambda: not machine.processes())
    machine.configure("settle_after_days = 0.0000001")
    assert machine.json("show", thread["id"])["settled"]


def test_a_host_settles_on_time_with_no_window(machine):
    machine.configure("settle_after_days = 0.00001")
    with subprocess.Popen([LINKCODE, "serve"], stderr=subprocess.PIPE) as server:
        server.stderr.readline()
        thread = machine.json("run", "say: hi")
        until(lambda: machine.json("list") == [])
        assert [found["id"] for found in machine.json("list", "--all")] == [thread["id"]]
        server.terminate()


def test_a_link_is_kept_without_gh(machine, other):
    thread, url = machine.json("run", "say: hi")["id"], "https://github.com/acme/shop/pull/3"
    told = machine.cli("thread", "link", thread, url, PATH=str(machine.home)).stderr
    assert "gh is not installed" in told and machine.json("show", thread)["pull_request"] == url


def test_search_covers_prompts_and_final_responses_only(machine, in_process):
    thread = machine.json("run", "think: private")["id"]
    assert [hit["index"] for hit in machine.json("search", "private")] == [0]
    assert machine.json("search", "IT OVER") == [
        {"thread_id": thread, "index": 2, "snippet": "thought it over"}
    ]
    assert "at least 2" in machine.cli("search", "p", status=2).stderr
    machine.cli("thread", "close", thread)
    assert machine.json("search", "private") == []


def test_a_merge_settles_unless_it_came_first_or_the_lookup_fails(
    machine, other, github, in_process
):
    thread = machine.json("run", "say: hi")["id"]
    old = github.add(1, "MERGED", at=time.time() - 600)
    linked = machine.json("thread", "link", thread, old + "/files")
    assert (linked["pull_request"], linked["settled"]) == (old, False)

    new, github.is_down = github.add(2, "MERGED", host="code.example"), True
    assert "did not give its state" in machine.cli("thread", "link", thread, new).stderr
    assert not machine.json("show", thread)["settled"]
    github.is_down = False
    machine.cli("thread", "link", thread, new)
    assert machine.json("show", thread)["settled"]


def test_branches_are_looked_up_together_and_an_unlinked_one_stays_away(machine, other, github):
    on_branch(machine, "fix")
    first = machine.json("run", "say: one")["id"]
    second = machine.json("run", "say: two")["id"]
    machine.cli("thread", "link", second, github.add(8))
    url = github.add(7, branch="fix")
    until(lambda: machine.json("show", first)["pull_request"] == url)
    machine.cli("thread", "unlink", first)
    until(lambda: not machine.processes())
    github.lookups.clear()
    machine.cli("list")
    until(lambda: github.lookups and not machine.processes())
    assert list(map(set, github.lookups)) == [{8, "fix"}]
    assert machine.json("show", first)["pull_request"] is None


def test_only_hosts_that_gh_is_signed_in_to_are_asked(machine, other, github, in_process):
    thread = machine.json("run", "say: hi")["id"]
    told = machine.cli("thread", "link", thread, "https://other.example/a/b/pull/1").stderr
    assert "not signed in to other.example" in told and "other.example" not in github.hosts_asked
    assert "not a pull request" in machine.cli("thread", "link", thread, "a/b#1", status=1).stderr


def test_a_snoozed_thread_is_listed_only_with_all_until_it_wakes(machine, other):
    thread = machine.json("run", "hello")["id"]
    for wrong in ("soon", "25:00", "0m"):
        assert "tomorrow" in machine.cli("thread", "snooze", thread, wrong, status=2).stderr
    until_then = machine.json("thread", "snooze", thread, "2h")["snoozed_until"]
    assert 7_100 < until_then - time.time() <= 7_200
    assert machine.json("list") == [] and thread[:8] not in machine.cli("list").stdout
    assert [found["snoozed_until"] for found in machine.json("list", "--all")] == [until_then]
    assert "snoozed" in machine.cli("list", "--all").stdout
    assert "at 18:30" in machine.cli("thread", "snooze", thread, "18:30").stderr
    assert machine.json("thread", "wake", thread)["snoozed_until"] is None
    assert len(machine.json("list")) == 1
