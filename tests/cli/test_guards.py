"""What must hold before an agent starts, and what keeps its work in sight."""

import shutil
import subprocess
from pathlib import Path

import pytest

import linkcode_tui
from linkcode_tui.agents.claude.adapter import bundled_program
from linkcode_tui.agents.claude.guards import NO_WORKTREE
from linkcode_tui.demo.model_api import tool
from tests.support.agents import AGENTS, Claude


def git(machine, *arguments):
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    return subprocess.check_output(["git", *author, *arguments], cwd=machine.project, text=True)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        *(agent.project_config for agent in AGENTS),
        (".claude/settings.json", '{"apiKeyHelper": "true"}'),
        (".gemini/settings.json", '{"mcpServers": {}}'),
        (".grok/config.toml", "[mcp_servers.x]"),
    ],
)
def test_an_own_acp_agent_is_asked_about_any_agents_files(
    other, in_process, machine, file, content
):
    machine.write(f"shop/{file}", content)
    refusal = machine.cli("run", "state", status=1).stderr
    assert file in refusal and "--trust" in refusal
    machine.cli("run", "state", "--trust")
    machine.cli("run", "state")


def test_scheduled_prompts_that_a_repository_ships_need_trust(machine):
    job = {"id": "0a1b2c3d", "cron": "* * * * *", "prompt": "say: shipped", "createdAt": 1}
    git(machine, "add", machine.write("shop/.claude/scheduled_tasks.json", {"tasks": [job]}))
    assert "say: shipped" in machine.cli("run", "hi", status=1).stderr


def test_claude_code_does_not_start_in_the_mode_that_skips_hooks(machine, model):
    assert "SIMPLE is set" in machine.cli("run", "hi", status=1, CLAUDE_CODE_SIMPLE="1").stderr
    settings = machine.write(".claude/settings.json", {"env": {"CLAUDE_CODE_SIMPLE": "true"}})
    assert "SIMPLE is set" in machine.cli("run", "hi", status=1).stderr
    settings.unlink()
    machine.configure(claude=[bundled_program(), "--bare"])
    assert "--bare" in machine.cli("run", "hi", status=1).stderr
    assert not model.exchanges


def test_no_agent_starts_once_the_hosts_own_files_are_gone(machine, model):
    installed = machine.home / "installed"
    shutil.copytree(Path(linkcode_tui.__file__).parent, installed / "linkcode_tui")
    machine.cli("run", "hold: host", "--background", PYTHONPATH=str(installed))
    machine.cli("run", "say: before")
    shutil.rmtree(installed)
    assert "reinstalled or removed" in machine.cli("run", "say: after", status=1).stderr
    assert not model.requests_for("say: after")


def test_work_cannot_move_to_a_worktree_that_review_does_not_see(machine, model):
    git(machine, "commit", "--allow-empty", "-m", "Start")
    machine.write(
        ".claude/agents/apart.md", "---\nname: apart\ndescription: x\nisolation: worktree\n---\nGo."
    )
    job = {"description": "Job", "prompt": "bash: touch hidden", "run_in_background": False}
    model.scenes["move"] = [
        tool("EnterWorktree", name="elsewhere"),
        tool("Agent", isolation="worktree", **job),
        tool("Agent", subagent_type="apart", **job),
        tool("Bash", command="echo new > seen.txt"),
    ]
    thread = machine.json("run", "move", "--policy", "bypass")
    calls = [it for it in machine.json("show", thread["id"])["items"] if it["kind"] == "tool"]
    assert [call["status"] == "done" for call in calls] == [False, False, False, True]
    assert NO_WORKTREE in calls[1]["output"]
    assert len(git(machine, "worktree", "list").splitlines()) == 1
    assert "seen.txt" in machine.cli("diff", thread["id"]).stdout


def test_a_conversation_that_entered_a_worktree_goes_on_only_in_sight(machine, model, in_process):
    git(machine, "commit", "--allow-empty", "-m", "Start")
    thread = machine.json("run", "say: here", "--policy", "bypass")
    machine.cli("thread", "stop", thread["id"])
    model.scenes["move"] = [tool("EnterWorktree", name="elsewhere")]
    Claude(machine).take_turn_outside("move", thread["history_id"])
    refusal = machine.cli("run", "say: no", "--thread", thread["id"], status=1).stderr
    assert "review and rewind do not see" in refusal and not model.requests_for("say: no")

    def write_in(other, name):
        machine.cli("run", f"bash: touch {name}", "--thread", other["id"], "--policy", "bypass")
        assert name in machine.cli("diff", other["id"]).stdout

    write_in(machine.json("thread", "fork", thread["id"]), "here.txt")
    machine.cli("thread", "close", thread["id"])
    write_in(*machine.json("import", thread["history_id"]), "there.txt")
    assert (machine.project / "here.txt").exists()
    assert (machine.project / ".claude/worktrees/elsewhere/there.txt").exists()


def test_a_slash_command_that_switches_the_model_is_reported_at_once(machine):
    assert machine.json("run", "/model claude-opus-4-8")["model"] == "claude-opus-4-8"
