"""LinkCode is reinstalled elsewhere, and its files go, while its host still runs."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import linkcode_tui
from tests.support.machine import ACP_AGENT
from tests.support.repositories import commit_files
from tests.support.waiting import PATIENCE, until

MAIN = "from linkcode_tui.__main__ import main; main()"


def test_the_old_host_says_what_to_do_finishes_its_turn_and_gives_way(machine, model):
    machine.configure(other=ACP_AGENT)
    commit_files(machine, a_txt="one\n")
    old = machine.home / "old"
    shutil.copytree(Path(linkcode_tui.__file__).parent, old / "linkcode_tui")
    started = subprocess.check_output(
        [sys.executable, "-c", MAIN, "run", "hold: it", "--background", "--json"],
        cwd=machine.project,
        env=machine.variables | {"PYTHONPATH": str(old)},
        timeout=PATIENCE,
    )
    thread, host = json.loads(started)["id"], machine.host()
    until(lambda: "before it" in machine.cli("show", thread).stdout)
    shutil.rmtree(old)

    for agent in ("claude", "other", "pi"):
        refusal = machine.cli("run", "say: hi", "--agent", agent, status=1).stderr
        assert "reinstalled or removed" in refusal and "start it again" in refusal
    for command in (
        ["list"],
        ["doctor"],
        ["search", "hold"],
        ["worktrees"],
        ["import", "--list"],
        ["diff", thread],
        ["rewind", thread, "1"],
        ["commit", thread],
        ["push", thread],
        ["thread", "fork", thread],
        ["thread", "rename", thread, "Renamed"],
    ):
        done = machine.run_command(command, machine.project, machine.variables, "")
        told = done.stdout + done.stderr
        assert "No module" not in told and "went wrong" not in told, (command, told)

    model.release("it")
    until(lambda: not machine.host(), host.status)
    assert "before it after it" in machine.cli("show", thread).stdout
    assert machine.json("run", "say: again", "--thread", thread)["reply"] == "again"
