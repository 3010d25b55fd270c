import random
import time
from datetime import datetime

import pytest

from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.snoozing import moment_from


@pytest.fixture(autouse=True)
def berlin(monkeypatch):
    with monkeypatch.context() as changed:
        changed.setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3")
        time.tzset()
        yield
    time.tzset()


def at(text):
    return datetime.fromisoformat(text).timestamp()


@pytest.mark.parametrize(
    ("text", "moment"),
    [
        ("90s", "2027-03-27 14:01:30"),
        (" 20 Minutes ", "2027-03-27 14:20"),
        ("1h30m", "2027-03-27 15:30"),
        ("1.5 hours", "2027-03-27 15:30"),
        ("in 2 hours", "2027-03-27 16:00"),
        ("18:30", "2027-03-27 18:30"),
        ("6 PM", "2027-03-27 18:00"),
        ("12am", "2027-03-28 00:00"),
        # The clocks go forward that night.
        ("14:00", "2027-03-28 14:00"),
        ("Tomorrow", "2027-03-28 09:00"),
        ("tomorrow 18:30", "2027-03-28 18:30"),
    ],
)
def test_times_as_people_type_them(text, moment):
    assert moment_from(text, at("2027-03-27 14:00")) == at(moment)


@pytest.mark.parametrize("text", ["", "20", "0m", "-5m", "24:00", "13pm", "9:60", "60w", "1mo"])
def test_anything_else_is_refused_with_examples(text):
    with pytest.raises(LinkCodeError, match="such as 20m"):
        moment_from(text, at("2027-03-27 14:00"))


def test_whatever_is_typed_is_refused_or_ahead():
    chance, accepted = random.Random(1), 0
    pieces = ["1", "09", "23", "99999999", ":", ".", " ", "m", "h", "w", "pm", "tomorrow", "٣"]
    for _ in range(5_000):
        now = chance.uniform(1.7e9, 1.9e9)
        try:
            moment = moment_from("".join(chance.choices(pieces, k=chance.randint(1, 4))), now)
        except LinkCodeError:
            continue
        accepted += 1
        assert now < moment <= now + 366 * 86_400
    assert accepted > 100
