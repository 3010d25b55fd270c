"""A terminal whose answers to status queries are held back, as behind a slow link."""

import sys

import pytest

from linkcode_tui.ui.terminal.pacing import QUERY, RECEIPT
from tests.benchmarks import scripted_agent
from tests.support.waiting import until

FULL_SCREEN_BYTES = 20_000


class Answers:
    def __init__(self, terminal):
        self._terminal = terminal
        self._given = 0

    @property
    def owed(self):
        return self._terminal.output.count(QUERY.encode()) - self._given

    def give(self):
        owed = self.owed
        self._given += owed
        self._terminal.type(RECEIPT * owed)

    def give_until(self, condition):
        until(lambda: self.give() or condition(), lambda: self._terminal.text)


@pytest.fixture
def terminal(window, machine):
    machine.configure(streamer=[sys.executable, scripted_agent.__file__])
    terminal = window("--agent", "streamer")
    terminal.shows("Describe a task")
    return terminal


def test_frames_are_dropped_while_the_terminal_is_behind(terminal, machine):
    answers = Answers(terminal)
    until(lambda: answers.owed)
    terminal.type("stream 2000 1000 7")
    answers.give_until(lambda: "stream 2000 1000 7" in terminal.text)
    before = len(terminal.output)
    terminal.type("\r")
    machine.cli("wait", until(lambda: machine.json("list"))[0]["id"])
    machine.until_status("idle")
    assert len(terminal.output) - before < 3 * FULL_SCREEN_BYTES

    terminal.type("still typing")
    terminal.shows("still typing")
    answers.give_until(lambda: "END7X" in terminal.text and "◦ Idle" in terminal.text)
    assert "┃ still typing " in terminal.text


def test_a_terminal_that_never_answers_is_asked_once_and_gets_every_frame(terminal):
    terminal.send("stream 400 400 7")
    terminal.shows("END7X", "◦ Idle")
    assert Answers(terminal).owed == 1


def test_a_terminal_that_stops_answering_is_no_longer_waited_for(terminal):
    answers = Answers(terminal)
    until(lambda: answers.owed)
    answers.give()
    terminal.send("stream 400 400 7")
    until(lambda: terminal.type("x\x7f") or "END7X" in terminal.text, lambda: terminal.text)


def test_no_answer_is_left_for_the_shell(tmux, machine):
    machine.configure(streamer=[sys.executable, scripted_agent.__file__])
    tmux.launch("--agent", "streamer")
    tmux.shows("Describe a task")
    tmux.send("stream 100000 2000 7")
    tmux.shows("def ")
    tmux.type("\x11")
    tmux.shows("still at work")
    tmux.type("1\r")
    tmux.shows("exit=0")
    tmux.send("echo $((6 * 7))")
    tmux.shows("shell> echo", "\n42\n")
    assert "0n" not in tmux.text
