import pytest
from textual import events

from linkcode_tui.ui.terminal.input_parser import InputParser
from linkcode_tui.ui.terminal.pacing import RECEIPT


def parsed(*reads):
    parser = InputParser()
    found = [event for text in reads for event in parser.events_of(text)]
    return [(e.text,) if isinstance(e, events.Paste) else e.key for e in found]


def test_keys_receipts_and_pastes_survive_a_cut_anywhere():
    text = f"a{RECEIPT}\x1b[200~one\rtwo{RECEIPT}\x1b[A\x1b[201~\x1b[Ab"
    for cut in range(len(text)):
        found = parsed(text[:cut], text[cut:])
        assert found.count("receipt") == 2
        assert [e for e in found if e != "receipt"] == ["a", ("one\rtwo\x1b[A",), "up", "b"]


@pytest.mark.parametrize("text", ["one\rtwo", "word " * 1_000, "word " * 1_000 + "\r"])
def test_an_unmarked_paste_is_one_event_whatever_receipts_come_with_it(text):
    assert parsed(text[:2] + RECEIPT + text[2:]) == ["receipt", (text,)]


def test_typing_that_arrives_at_once_stays_keys():
    assert parsed(f"hi{RECEIPT}\r") == ["receipt", "h", "i", "enter"]
