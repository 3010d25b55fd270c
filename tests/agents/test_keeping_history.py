"""A thread keeps hold of its agent's history, and shows all that is in it."""

import contextlib
import json
import sqlite3

import pytest

from tests.support.agents import Claude, OpenCode, Pi
from tests.support.waiting import until


def go_on(machine, thread, prompt, **options):
    until(lambda: not machine.host())
    return machine.cli("run", prompt, "--thread", thread["id"], **options)


def forget_place(machine):
    """As threads were stored before they had one."""
    until(lambda: not machine.host())
    with contextlib.closing(sqlite3.connect(machine.paths.database)) as database, database:
        [[data]] = database.execute("SELECT data FROM threads")
        thread = json.loads(data)
        del thread["history"]["place"]
        database.execute("UPDATE threads SET data = ?", [json.dumps(thread)])


def test_a_thread_resumes_from_any_shell(machine):
    work = {"CLAUDE_CONFIG_DIR": str(machine.home / "work")}
    there, here = machine.json("run", "say: work", **work), machine.json("run", "say: home")
    assert go_on(machine, there, "recall").stdout == "I recall say: work\n"
    assert go_on(machine, here, "recall", **work).stdout == "I recall say: home\n"
    fork = machine.json("thread", "fork", there["id"])
    assert go_on(machine, fork, "recall").stdout == "I recall say: work / recall\n"


def test_a_history_that_moved_is_followed(machine):
    old, new = machine.home / "old", machine.home / "new"
    thread = machine.json("run", "say: one", CLAUDE_CONFIG_DIR=str(old))
    until(lambda: not machine.processes())
    old.rename(new)
    assert "say: one" in go_on(machine, thread, "recall", CLAUDE_CONFIG_DIR=str(new)).stdout
    assert "say: one" in go_on(machine, thread, "recall").stdout


def test_going_on_without_a_history_keeps_the_way_back(machine):
    work = {"CLAUDE_CONFIG_DIR": str(machine.home / "work")}
    thread = machine.json("run", "say: one", **work)
    forget_place(machine)
    assert "CLAUDE_CONFIG_DIR" in go_on(machine, thread, "recall", status=1).stderr
    assert "say: one" not in go_on(machine, thread, "recall").stdout
    meanwhile = machine.json("show", thread["id"])
    assert meanwhile["lost_history_ids"] == [thread["history_id"]]

    assert go_on(machine, thread, "recall", **work).stdout == "I recall say: one\n"
    assert "say: one" in go_on(machine, thread, "recall").stdout
    assert machine.json("show", thread["id"])["history_id"] == thread["history_id"]
    machine.cli("import", meanwhile["history_id"])
    assert len(machine.json("list")) == 2


@pytest.mark.parametrize("kind", [Claude, OpenCode, Pi], ids=lambda kind: kind.name)
def test_a_turn_taken_in_the_agents_app_during_ours_is_shown_once(machine, model, kind):
    agent = kind(machine)
    agent.set_up()
    thread = machine.json("run", "say: one", "--agent", agent.name)
    machine.cli("run", "hold: ours", "--thread", thread["id"], "--background")
    until(lambda: model.requests_for("hold: ours"))
    agent.take_turn_outside("say: theirs", thread["history_id"])
    model.release("ours")
    machine.cli("wait", thread["id"])
    machine.texts(thread)
    texts = [text.strip('"') for text in machine.texts(thread) if not text.startswith("Another ")]
    assert texts[:4] == ["say: one", "one", "hold: ours", "before ours after ours"]
    assert "own app during the turn" in texts[4] and texts[5] == "say: theirs"
    assert len(texts) == 7
