"""Agents and their output outlive the terminal."""

import re
import subprocess
import sys

import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.machine import ACP_AGENT, LINKCODE
from tests.support.waiting import is_gone, until

# The real app, except that F12 raises where Textual would notice.
CRASHING = """
from linkcode_tui.ui.terminal.keyboard import Keyboard
received = Keyboard.received
def crash_on_f12(self, event):
    api_key = "never" + "-printed"
    assert getattr(event, "key", "") != "f12", "on purpose"
    received(self, event)
Keyboard.received = crash_on_f12
from linkcode_tui.__main__ import main
main()
"""


def ready(terminal):
    terminal.shows("Ask permissions")
    return terminal


@pytest.mark.parametrize("fault", ["hang-up", "parent killed", "crash"])
def test_the_turn_goes_on_and_the_next_window_attaches(window, machine, model, fault):
    model.scenes["go"] = [model.held("it", tool("Bash", command="touch made"))]
    first = ready(window(program=[sys.executable, "-c", CRASHING]))
    first.send("go")
    first.shows("before it")
    agents = machine.agents()
    first.type("my draft")
    first.shows("my draft")
    if fault == "hang-up":
        first.hang_up()
    elif fault == "parent killed":
        first.process.kill()
    else:
        machine.expects_tracebacks = True
        first.type("\x1b[24~")
        assert first.exit_status() == 1
        first.shows("The window crashed")
        assert b"never-printed" not in first.output and "on purpose" in machine.log
    first.exit_status()
    model.release("it")
    thread = machine.until_status("awaiting_input")

    second = window()
    second.shows("┃ my draft", "before it after it", "New since you last looked", "^g Answer")
    assert machine.agents() == agents
    second.type("\x07")
    second.answer(1)
    second.shows("◦ Idle")
    assert machine.texts(thread) == ["go", "before it after it", "touch made", "finished"]
    second.hang_up()
    until(lambda: not machine.processes(), machine.processes)


def test_a_stalled_window_holds_up_neither_the_agent_nor_another_window(window, machine):
    machine.configure(other=ACP_AGENT)
    first = window("--agent", "other")
    first.shows("Careful")
    first.send("many 3")
    first.shows("message 2")
    first.stall()
    for _ in range(200):  # far more painting than a pty can buffer
        first.type("\x1b[Z")
    [thread] = machine.json("list")
    assert machine.json("run", "many 3000", "--thread", thread["id"])["status"] == "idle"

    second = window()
    second.shows("message 2999")
    second.send('say "from the second"')
    second.shows("│ from the second")
    first.hang_up()
    first.exit_status()
    second.send('say "still here"')
    second.shows("│ still here")


def test_two_windows_starting_together_share_a_host_and_decide_once(window, machine, model):
    windows = [window(), window()]
    for terminal in windows:
        ready(terminal)
    windows[0].send("bash: echo once >> count")
    windows[1].shows("1 waiting")
    windows[1].type("\x07")
    for terminal in windows:
        until(terminal.is_armed)
    for terminal in windows:
        terminal.type("1\r")
    for terminal in windows:
        terminal.shows("✓ Run   echo once")
    assert (machine.project / "count").read_text() == "once\n"
    assert re.sub(rb"\x1b\][^\x07\x1b]*\x07", b"", windows[1].output).count(b"\x07") == 1


def test_a_window_recovers_by_itself_when_the_host_is_killed(window, machine):
    machine.cli("run", "bash: touch made", status=3)
    terminal = window()
    terminal.shows("Run this command?")
    [agent] = machine.agents()
    machine.host().kill()
    terminal.shows("Interrupted: LinkCode ended.", "▪ Stopped")
    assert "Run this command?" not in terminal.text
    until(lambda: is_gone(agent.pid))
    terminal.send("recall")
    terminal.shows("I recall bash: touch made")


def test_a_new_task_keeps_its_text_when_the_host_is_replaced(window, machine):
    server = subprocess.Popen([LINKCODE, "serve"], stderr=subprocess.PIPE)
    server.stderr.readline()
    terminal = ready(window())
    terminal.type("say: kept")
    terminal.shows("say: kept")
    [old] = machine.agents()
    machine.host().kill()
    until(lambda: [agent for agent in machine.agents() if agent != old])
    terminal.type("\r")
    terminal.shows("▌ say: kept", "◦ Idle")
    assert machine.texts(machine.json("list")[0]) == ["say: kept", "kept"]


def test_hanging_up_right_after_enter_loses_nothing(window, machine, model):
    thread = machine.json("run", "say: earlier")
    terminal = window()
    terminal.shows("▪ Stopped")
    terminal.send("say: last words")
    terminal.shows("Starting")
    terminal.hang_up()
    until(lambda: machine.texts(thread)[-1] == "last words")
    again = window()
    again.shows("│ last words", "┃ Send a message to resume")


def test_windows_see_each_others_drafts(window):
    first, second = ready(window()), ready(window())
    first.type("begun here")
    second.shows("┃ begun here")
    second.type(" and there")
    first.shows("┃ begun here and there")
