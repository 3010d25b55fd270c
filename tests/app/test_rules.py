"""Always-allow rules, in the app and on the command line."""

import json
import sqlite3
import sys

import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.ui import opened
from tests.support.waiting import until

MCP_SERVER = """
import json, sys
for line in sys.stdin:
    asked = json.loads(line)
    result = {"tools": [{"name": "query", "inputSchema": {"type": "object"}}]}
    if asked["method"] == "initialize":
        about = {"serverInfo": {"name": "db", "version": "1"}, "capabilities": {"tools": {}}}
        result = asked["params"] | about
    elif asked["method"] == "tools/call":
        result = {"content": [{"type": "text", "text": "ran"}]}
    if "id" in asked:
        print(json.dumps({"jsonrpc": "2.0", "id": asked["id"], "result": result}), flush=True)
"""


@pytest.fixture
def ran(machine):
    """Programs that only note how they were called, in place of ones that could do harm."""
    for name in ("gh", "aws", "psql", "crontab"):
        machine.write(f"bin/{name}", f'#!/bin/sh\necho {name} "$@" >>~/ran\n').chmod(0o755)
    machine.variables["PATH"] = f"{machine.home}/bin:{machine.variables['PATH']}"
    return machine.write("ran", "").read_text


def asking(*commands):
    return "ask " + json.dumps(commands)


def test_allowing_a_harmless_command_does_not_allow_its_harmful_kin(machine, model, ran):
    kin = {
        "gh repo view": "gh repo delete me/shop --yes",
        "aws s3 ls": "aws s3 rm s3://prod --recursive",
        "psql -c 'select 1'": "psql -c 'drop database shop'",
        "crontab -l": "crontab -r",
    }
    commands = [it for allowed, harmful in kin.items() for it in (allowed, allowed, harmful)]
    model.scenes["go"] = [tool("Bash", command=command) for command in commands]
    machine.write(".claude/settings.json", {"permissions": {"ask": ["Bash"]}})
    thread = machine.json("run", "go", status=3)
    answers = [it for pair in kin.items() for it in zip(pair, ("always", "deny"), strict=True)]
    for command, decision in answers:
        [request] = thread["requests"]
        assert request["summary"] == command
        machine.cli("answer", request["id"], decision)
        thread = machine.json("wait", thread["id"], status=0 if command == "crontab -r" else 3)
    assert ran().splitlines() == [it.replace("'", "") for it in kin for _ in range(2)]


async def test_the_rule_is_edited_in_the_prompt(machine, other):
    async with opened(machine, size=(80, 24)) as ui:
        await ui.send(asking("gh repo view a", "gh repo view b", "gh repo delete a"))
        await ui.answer(4, 'Allow "gh repo view a" for this thread', "4  Edit the rule", "1 of 3")
        await ui.shows("Save and allow")
        await ui.press("escape")
        await ui.answer(4)
        await ui.shows("Save and allow")
        await ui.press("backspace", "enter")
        await ui.shows("does not cover this command")
        await ui.press("*", "enter")
        await ui.answer(3, "$ gh repo delete a")
        await ui.shows("outcomes: allow_once allow_once reject_once")


async def test_a_label_is_never_cut(machine, other):
    command = "deploy " + "--flag " * 11 + "END"
    async with opened(machine, size=(80, 24)) as ui:
        await ui.send(asking(command, command * 2))
        await ui.answer(1, 'END" for this thread', "4  Edit the rule")
        await ui.is_asked("2  Allow exactly this request for this thread")


def test_answer_takes_a_pattern(machine, other, in_process):
    thread = machine.json("run", asking("make test a", "make test b", "make && ls"), status=3)
    first = thread["requests"][0]["id"]
    for words, reason in [
        (("always", "--pattern", "make lint *"), "does not cover"),
        (("always", "--pattern", ""), "plain words"),
        (("allow", "--pattern", "make *"), "Answer with always"),
    ]:
        assert reason in machine.cli("answer", first, *words, status=1).stderr
    machine.cli("answer", first, "always", "--pattern", "make *")
    [left] = machine.json("wait", thread["id"], status=3)["requests"]
    refused = machine.cli("answer", left["id"], "always", "--pattern", "make *", status=1)
    assert left["summary"] == "make && ls" and "only be allowed exactly" in refused.stderr


def test_run_asks_for_a_pattern_at_a_terminal(other, window):
    terminal = window("run", asking("make test a", "make test b"))
    for prompt, typed in [
        ("4  Edit the rule, then allow", ""),
        ("Choose 1-4:", "4\r"),
        ("nothing to go back:", "*\r"),
    ]:
        terminal.shows(prompt)
        terminal.type(typed)
    terminal.shows("every command")
    until(lambda: terminal.text.count("nothing to go back:") == 2)
    terminal.type("make test *\r")
    terminal.shows("outcomes: allow_once allow_once")


def store_as_the_first_version_did(machine, thread, command, prefix):
    rule = {"id": prefix[0], "prefix": prefix, "agent": "other", "thread_id": None}
    rule["access"] = {"tool": "Run", "subject": command, "is_command": True}
    rule["directory"] = thread["directory"]
    with sqlite3.connect(machine.paths.database) as database:
        columns = "id, directory, thread_id, data"
        row = rule["id"], rule["directory"], None, json.dumps(rule)
        database.execute(f"INSERT INTO rules ({columns}) VALUES (?, ?, ?, ?)", row)
    database.close()


async def test_a_broad_stored_wildcard_is_listed_and_asks_once_more(machine, other):
    thread = machine.json("run", "state")
    store_as_the_first_version_did(machine, thread, "gh repo view", ["gh", "repo"])
    store_as_the_first_version_did(machine, thread, "crontab -l", ["crontab"])
    store_as_the_first_version_did(machine, thread, "pytest", ["pytest"])
    async with opened(machine) as ui:
        await ui.send(asking("pytest -q", "gh repo view", "gh repo list", "crontab -r"))
        await ui.answer(5, '5  Allow "gh repo *" for the whole workspace, as you did before')
        await ui.is_asked("$ crontab -r")
        await ui.press("escape")
        await ui.run("Always-allow")
        await ui.shows('"gh repo *"', '"crontab *"', '"pytest *"')
        assert ui.text.count("asks once more") == 1
        await ui.pick("crontab")
        await ui.pick("Confirm")
        await ui.answer(1, "any arguments?", '"crontab *"')
        await ui.reaches("idle")
        await ui.press("escape")
        await ui.shows("outcomes:" + " allow_once" * 4)


async def test_an_mcp_tool_is_allowed_whole_only_by_choice(machine, model):
    server = {"command": sys.executable, "args": [str(machine.write("db.py", MCP_SERVER))]}
    machine.write(".claude.json", {"mcpServers": {"db": server}})
    queries = ("select 1", "select 1", "drop database shop", "select 2")
    model.scenes["go"] = [tool("mcp__db__query", sql=sql) for sql in queries]
    async with opened(machine) as ui:
        await ui.send("go")
        await ui.answer(2, '2  Allow db query { "sql": "select 1" } for this thread')
        await ui.answer(5, "drop database shop", "5  Allow db query * for this thread")
        await ui.reaches("idle")
        await ui.shows("select 2")
