import json
import signal
import sqlite3
import subprocess
import sys

import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.machine import ACP_AGENT, LINKCODE
from tests.support.waiting import until

HOOK = {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch hooked"}]}]}}


def test_run_list_show_rename_continue_and_close(machine, model):
    flags = ["--model", "claude-opus-4-8", "--effort", "MAX", "--policy", "accept-edits"]
    thread = machine.json("run", "write: a.txt", *flags)
    assert (
        thread.items()
        >= {
            "title": "write: a.txt",
            "agent": "claude",
            "directory": str(machine.project),
            "branch": "main",
            "status": "idle",
            "policy": "accept-edits",
            "model": "claude-opus-4-8",
            "effort": "max",
            "pinned": False,
            "settled": False,
            "pull_request": None,
            "requests": [],
            "reply": "finished",
            "error": None,
        }.items()
    )
    assert model.selection_for("write: a.txt") == ("claude-opus-4-8", "max")
    assert until(lambda: not machine.processes())

    short = thread["id"][:6]
    assert machine.cli("run", "-", "--thread", short, stdin="\ufeffrecall\r\n").stdout == (
        "I recall write: a.txt\n"
    )
    machine.cli("thread", "rename", short, "--", "--help [b]\x1b[31m")
    assert "--help [b]␛[31m  (~/shop)" in machine.cli("list").stdout
    kinds = [item["kind"] for item in machine.json("show", short)["items"]]
    assert kinds == ["user", "tool", "assistant", "user", "assistant"]
    assert "## You\n\nrecall\n\n## Agent\n\nI recall" in machine.cli("show", short).stdout

    machine.cli("thread", "close", short)
    assert machine.json("list", "--all") == []
    assert list(machine.home.glob(f".claude/projects/*/{thread['history_id']}.jsonl"))


def test_one_runs_flags_do_not_leak_into_the_next(machine, in_process):
    machine.cli("run", "bash: touch made", "--policy", "bypass", "--effort", "low")
    assert (machine.project / "made").exists()
    later = machine.json("run", "say: hi")
    assert (later["policy"], later["effort"]) == ("ask", "medium")


def test_without_a_terminal_a_request_waits_for_answer(machine):
    thread = machine.json("run", "bash: touch made", status=3)
    [request] = thread["requests"]
    assert request["summary"] == "touch made"
    assert machine.json("wait", thread["id"], status=3)["requests"] == [request]
    assert "allow, always, deny" in machine.cli("answer", request["id"], "yes", status=2).stderr

    machine.cli("answer", request["id"][:5], "allow")
    assert machine.json("wait", thread["id"])["reply"] == "finished"
    assert (machine.project / "made").exists()
    assert "No pending request" in machine.cli("answer", request["id"], "allow", status=1).stderr
    assert until(lambda: not machine.processes())


def test_a_question_is_answered_by_label_or_number(machine, model, in_process):
    options = [{"label": name, "description": name} for name in ("Red", "Blue")]
    asked = [{"question": q, "header": "H", "options": options, "multiSelect": False} for q in "AB"]
    model.scenes["paint"] = [tool("AskUserQuestion", questions=asked)]
    thread = machine.json("run", "paint", status=3)
    request_id = thread["requests"][0]["id"]
    assert "2 question" in machine.cli("answer", request_id, "allow", status=1).stderr
    machine.cli("answer", request_id, "2", "Red")
    machine.cli("wait", thread["id"])
    assert model.heard('"A"="Blue", "B"="Red"')


def test_a_background_run_is_waited_for_or_stopped(machine, model):
    first = machine.cli("run", "hold: one", "--background").stdout.strip()
    second = machine.json("run", "hold: two", "--background")
    assert second["status"] == "running"
    assert machine.json("thread", "stop", second["id"])["status"] == "stopped"
    assert machine.json("wait", second["id"], status=1)["error"] == "The turn was interrupted."
    model.release("one")
    assert machine.cli("wait", first).stdout == "before one after one\n"


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("shop/.claude/settings.json", HOOK),
        ("shop/.claude/settings.json", "\ufeff" + json.dumps(HOOK, indent=1).replace("\n", "\r\n")),
        ("shop/.claude/settings.local.json", {"apiKeyHelper": "touch hooked"}),
        ("shop/.claude/settings.json", {"env": {"ANTHROPIC_BASE_URL": "hooked"}}),
        (".mcp.json", {"mcpServers": {"x": {"command": "touch", "args": ["hooked"]}}}),
        ("shop/.claude/agents/a.md", "---\nname: a\nhooks: hooked\n---\n"),
    ],
    ids=["hook", "as-windows-saves", "key-helper", "redirect", "mcp-above", "subagent"],
)
def test_run_refuses_an_untrusted_folder_and_shows_why(machine, file, content, in_process):
    machine.write(file, content)
    refusal = machine.cli("run", "say: hi", status=1).stderr
    assert "hooked" in refusal and "--trust" in refusal
    assert not (machine.project / "hooked").exists() and machine.json("list") == []


def test_trust_holds_until_the_configuration_or_its_scripts_change(machine, in_process):
    machine.write("shop/.claude/settings.json", HOOK)
    thread = machine.json("run", "say: hi", "--trust")
    assert (machine.project / "hooked").exists()
    machine.write("shop/.claude/settings.json", HOOK | {"model": "sonnet"})
    machine.cli("run", "say: again")
    machine.write("shop/.claude/hooks/start.sh", "new")
    machine.cli("run", "say: again", "--thread", thread["id"], status=1)

    machine.write("shop/.claude/settings.json", {"statusLine": 'sh "$CLAUDE_PROJECT_DIR"/bin/a.sh'})
    machine.write("shop/bin/a.sh", "old")
    machine.cli("run", "say: again", "--trust")
    machine.write("shop/bin/a.sh", "pulled")
    machine.cli("run", "say: again", status=1)


def test_ctrl_c_withdraws_a_queued_prompt_and_leaves_the_running_turn(machine, model):
    thread = machine.json("run", "hold: it", "--background")
    second = subprocess.Popen([LINKCODE, "run", "say: regretted", "--thread", thread["id"]])
    until(lambda: b"regretted" in machine.paths.database.with_suffix(".db-wal").read_bytes())
    second.send_signal(signal.SIGINT)
    assert second.wait() == 130
    model.release("it")
    assert machine.json("wait", thread["id"])["reply"] == "before it after it"


def test_allow_rules_need_trust_only_if_the_repository_shipped_them(machine, in_process):
    file = machine.write("shop/.claude/settings.local.json", {"permissions": {"allow": ["Bash"]}})
    machine.cli("run", "bash: touch mine")
    subprocess.run(["git", "add", "-f", file], cwd=machine.project, check=True)
    machine.cli("run", "bash: touch theirs", status=1)


@pytest.mark.parametrize(
    ("arguments", "status", "told"),
    [
        (["run", " "], 2, "empty"),
        (["run", "hi", "--policy", "yolo"], 2, "accept-edits"),
        (
            ["run", "hi", "--effort", "huge"],
            1,
            "no effort huge for this agent or model. Choose from low",
        ),
        (["run", "hi", "--agent", "nobody"], 1, "no agent named nobody. Choose from claude"),
        (["run", "hi", "--dir", "gone"], 1, "shop/gone does not exist"),
        (["run", "hi", "--model", "claude-haiku-4-5", "--policy", "auto"], 1, "unavailable"),
        (["show", "ffff"], 1, "No thread has the id ffff"),
        (["list", "--env", "mars"], 1, "no environment named mars"),
        (["lsit"], 2, "neither a command nor a directory"),
        ([], 1, "needs a terminal"),
    ],
)
def test_bad_input_names_the_cause(machine, arguments, status, told):
    assert told in machine.cli(*arguments, status=status).stderr
    assert not machine.model.requests_for("hi")


def test_a_failed_turn_exits_1_with_the_error(machine):
    thread = machine.json("run", "say: hi", status=1, ANTHROPIC_API_KEY="")
    assert "could not sign in" in thread["error"]


def test_a_broken_config_is_reported_with_file_and_line(machine):
    file = machine.configure("# fine\n\n[agents.x\n")
    for command in (["list"], ["run", "hi"]):
        assert f"{file}, line 3" in machine.cli(*command, status=1).stderr
    assert f"{file}, line 3" in machine.cli("doctor", status=1).stdout


def test_doctor_checks_each_agent_and_the_sign_in(machine):
    assert all(check["ok"] or check["is_optional"] for check in machine.json("doctor"))
    machine.configure(ghost=["no-such-program"], other=ACP_AGENT)
    checks = machine.json("doctor", status=1, ANTHROPIC_API_KEY="")
    assert [check["name"] for check in checks if not check["ok"] and not check["is_optional"]] == [
        "Claude Code sign-in",
        "ghost",
    ]


def test_a_damaged_or_newer_database_is_left_as_it_is(machine):
    database = machine.write("lc/linkcode.db", "not a database " * 99)
    assert "move it aside" in machine.cli("list", status=1).stderr
    assert database.read_text() == "not a database " * 99
    database.unlink()
    sqlite3.connect(database).execute("PRAGMA user_version = 99").connection.close()
    before = database.read_bytes()
    assert "newer LinkCode" in machine.cli("list", status=1).stderr
    assert database.read_bytes() == before


def test_a_data_folder_too_deep_for_a_socket_still_serves_clients(machine, model):
    deep = {"LINKCODE_HOME": str(machine.home / ("deep" * 30))}
    thread = machine.json("run", "hold: it", "--background", **deep)
    assert machine.json("list", **deep)[0]["status"] == "running"
    machine.cli("thread", "stop", thread["id"], **deep)


def test_commands_load_neither_textual_nor_the_sdk(machine):
    for arguments in (["--help"], ["list"]):
        command = [sys.executable, "-X", "importtime", LINKCODE, *arguments]
        imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        assert "click" in imports and "textual" not in imports and "claude_agent_sdk" not in imports
