"""No run of clicks decides what the user has not seen. Time is the input here, so tests sleep."""

import time

import pytest

from linkcode_tui.ui.terminal.clicks import DOUBLE_CLICK_SECONDS
from tests.support.waiting import until


def pause():
    time.sleep(DOUBLE_CLICK_SECONDS + 0.3)


@pytest.fixture
def terminal(other, window):
    terminal = window()
    terminal.shows("Careful")
    return terminal


@pytest.mark.parametrize("rows", [(0,), (0, -5)], ids=["on it", "all over"])
def test_steady_clicking_keeps_a_prompt_from_taking_answers(terminal, rows):
    terminal.send('ask ["make"]')
    x, y = terminal.place_of("Allow once")
    terminal.type("\x1b")
    terminal.shows("^g Answer")
    terminal.click(x, y)
    terminal.type("\x07")
    for number in range(12):
        terminal.click(x, y + rows[number % len(rows)])
        time.sleep(0.2)
    terminal.shows("   1  Allow once")
    assert not terminal.is_armed() and "outcomes" not in terminal.text


def test_a_double_click_selects_and_only_a_later_click_confirms(terminal):
    terminal.send('ask ["make"]')
    place = terminal.place_of("Allow once")
    until(terminal.is_armed)
    terminal.click(*place)
    time.sleep(0.15)
    terminal.click(*place)
    pause()
    terminal.shows(">  1  Allow once")
    terminal.click(*place)
    terminal.shows("outcomes: allow_once")


def test_a_double_click_does_not_close_a_thread(terminal):
    terminal.send("state")
    terminal.shows("Idle")
    terminal.type("\x0bClose thread\r")
    terminal.shows("Close this thread?")
    terminal.click(*terminal.place_of(" 1  "), times=2)
    pause()
    terminal.shows("Close this thread?", ">  1  ")


def test_a_list_ignores_the_double_click_that_opened_it(terminal):
    terminal.type("\x0bModel, effort")
    x, y = terminal.place_of("> Model, effort and policy")
    for row in (y, y + 1):  # The hand slips on to the next row.
        terminal.click(x + 4, row)
        time.sleep(0.25)
    pause()
    assert terminal.place_of("Policy: Reckless")[1] == y + 1
    terminal.click(x + 4, y + 1)
    until(lambda: "Reckless" in terminal.text.split("\n")[-2], lambda: terminal.text)
