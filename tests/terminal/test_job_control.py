"""A shell's job control never stops the host, and a host that is stopped anyway is named."""

import os
import signal
import subprocess
import sys
import time

import psutil
import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.host.server import stalls
from tests.support.machine import LINKCODE
from tests.support.repositories import commit_files, hook
from tests.support.waiting import require, until

CTRL_Z = "\x1a"
# Its loop is held for a while whenever a client greets it, as by a bulk write.
BUSY_HOST = """
import time
from linkcode_tui.host.server import connections
decode = connections.decode
def slowly(operation, *rest):
    if operation == "hello":
        time.sleep(4)
    return decode(operation, *rest)
connections.decode = slowly
from linkcode_tui.__main__ import main
main()
"""


@pytest.fixture(params=[("bash", "--norc", "-b"), ("dash",)], ids=lambda words: words[0])
def shell(request, window):
    program, *options = request.param
    terminal = window(program=[require(program), *options, "-i"], PS1="shell> ")
    terminal.shows("shell>")
    return terminal


def still_reads_commands(shell):
    shell.type("echo $((6 * 7))nd\r")
    shell.shows("42nd")


def allow_after_fg(shell, machine):
    shell.type("clear\r")
    until(lambda: "Choose" not in shell.text)
    shell.type("fg; echo exit=$?\r")
    shell.shows("touch made", "Choose 1-")
    shell.type("1\r")
    shell.shows("exit=0")
    assert (machine.project / "made").exists()


def stopped(machine):
    return [it for it in machine.running(LINKCODE) if it.status() == psutil.STATUS_STOPPED]


def serve(*program):
    process = subprocess.Popen([*(program or [LINKCODE]), "serve"], stderr=subprocess.PIPE)
    assert b"Serving" in process.stderr.readline()
    return process


@pytest.mark.parametrize("modes", ["-tostop", "tostop"])
def test_a_background_run_leaves_its_request_pending_until_fg(shell, machine, modes):
    shell.type(f"stty {modes}; {LINKCODE} run 'bash: touch made' &\r")
    until(machine.host)
    machine.until_status("awaiting_input")
    if modes == "-tostop":
        shell.shows("Answer with: linkcode answer", "allow|always|deny")
    still_reads_commands(shell)
    assert machine.json("list")[0]["requests"]
    allow_after_fg(shell, machine)


def test_a_run_suspended_at_its_prompt_leaves_the_typing_to_the_shell(shell, machine):
    shell.type(f"{LINKCODE} run 'bash: touch made'\r")
    shell.shows("Choose 1-")
    shell.type(CTRL_Z)
    shell.shows("Stopped")
    shell.type("1\r")
    still_reads_commands(shell)
    assert machine.json("list")[0]["requests"]
    allow_after_fg(shell, machine)


def test_a_suspended_run_is_silent_while_its_turn_goes_on(shell, machine, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="touch made"))]
    shell.type(f"{LINKCODE} run go\r")
    shell.shows("before it")
    shell.type(CTRL_Z)
    shell.shows("Stopped")
    model.release("it")
    [request] = machine.until_status("awaiting_input")["requests"]
    machine.cli("answer", request["id"], "allow")
    machine.until_status("idle")
    assert "after it" not in shell.text
    shell.type("fg; echo exit=$?\r")
    shell.shows("after it", "finished", "exit=0")


def test_a_window_started_in_the_background_opens_after_fg(shell, machine):
    shell.type(f"{LINKCODE} &\r")
    until(lambda: stopped(machine))
    assert machine.json("list") == []
    still_reads_commands(shell)
    shell.type("fg\r")
    shell.shows("Ask permissions")


@pytest.mark.parametrize("number", [signal.SIGTSTP, signal.SIGTTIN, signal.SIGTTOU])
def test_a_suspended_window_leaves_the_host_running(shell, machine, other, number):
    shell.type(f"{LINKCODE}\r")
    shell.shows("Careful")
    os.killpg(os.getpgid(machine.host().pid), number)
    until(lambda: b"\x1b[?1049l" in shell.output)
    assert machine.json("run", 'say "meanwhile"')["reply"] == "meanwhile"
    shell.type("fg\n")
    shell.shows("Active")
    shell.type("typed after")
    shell.shows("┃ typed after")


def test_waiting_for_the_terminal_signals_no_other_child(shell, machine):
    """One that is stopped before it has a session of its own would block the host's spawning."""
    program = machine.write(
        "wait.py",
        "import os, signal, subprocess\n"
        "from linkcode_tui.client import job_control\n"
        "if os.fork(): os.wait(); os._exit(0)\n"
        "signal.signal(signal.SIGTTIN, lambda *_: None)\n"
        "subprocess.Popen(['sleep', '1013'])\n"
        "job_control.wait_for_foreground()\n",
    )
    shell.type(f"{sys.executable} {program} &\r")
    until(lambda: psutil.STATUS_STOPPED in [it.status() for it in machine.running("wait.py")])
    [child] = machine.running("sleep 1013")
    assert child.status() != psutil.STATUS_STOPPED
    for process in [child, *machine.running("wait.py")]:
        process.kill()


def test_suspending_the_editor_of_a_window_leaves_the_host_running(shell, machine, other):
    editor = machine.write("edit", '#!/bin/sh\necho editing; read line; echo "$line" > "$1"\n')
    editor.chmod(0o755)
    shell.type(f"EDITOR={editor} {LINKCODE}\r")
    shell.shows("Careful")
    shell.type("\x0bEdit the draft in")
    shell.shows("Edit the draft in your editor")
    shell.type("\r")
    shell.shows("editing")
    shell.type(CTRL_Z)
    shell.shows("Stopped")
    assert machine.json("run", 'say "meanwhile"')["reply"] == "meanwhile"
    shell.type("fg\nfrom the editor\n")
    shell.shows("┃ from the editor")


@pytest.mark.parametrize("command", ["", "run 'bash: touch made'"])
def test_a_job_that_waits_for_the_terminal_can_be_killed(shell, machine, command):
    shell.type(f"{LINKCODE} {command} &\r")
    if command:
        shell.shows("Answer with")
    else:
        until(lambda: stopped(machine))
    shell.type("kill %1; bg\r")
    until(lambda: not machine.running(LINKCODE), lambda: shell.text)


def test_a_stopped_host_is_named_by_commands_and_windows(machine, window, other):
    server = serve()
    opened = window()
    opened.shows("Careful")
    host = machine.host()
    host.suspend()
    told, started = f"process {host.pid}, is stopped", time.monotonic()
    for command in (["list"], ["doctor"], ["serve", "--stdio"]):
        assert told in machine.cli(*command, status=1).stderr
    assert time.monotonic() - started < 20
    late = window()
    assert late.exit_status() == 1
    late.shows(told)
    opened.shows(told)

    host.resume()
    until(lambda: told not in opened.text, lambda: opened.text)
    assert machine.json("list") == []
    server.terminate()


def test_a_host_that_stops_during_a_call_or_takes_no_connection_is_named(machine):
    thread = machine.json("run", "hold: it", "--background")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    waiting = subprocess.Popen([LINKCODE, "wait", thread["id"]], **pipes)
    assert waiting.stdout.read(6) == b"before"
    host = machine.host()
    host.suspend()
    assert until(waiting.poll) == 1
    assert f"kill -CONT {host.pid}" in waiting.stderr.read().decode()
    machine.paths.lock_file.write_text("")  # as before a starting host has said where it listens
    assert f"kill -CONT {host.pid}" in machine.cli("list", status=1).stderr


def test_a_busy_host_and_a_long_call_are_waited_for(machine):
    commit_files(machine, a_txt="one\n")
    thread = machine.json("run", "write: new.txt", "--policy", "bypass")
    until(lambda: not machine.host())
    hook(machine.project / ".git", "pre-commit", f"sleep {stalls.CHECK_SECONDS * 3}")
    server = serve(sys.executable, "-c", BUSY_HOST)
    assert "Committed" in machine.cli("commit", thread["id"]).stdout
    server.terminate()
