"""What a prompt shows is what runs, however wide a terminal draws a glyph."""

import json
import random
import re
import unicodedata

import pytest

from linkcode_tui.demo.model_api import tool
from linkcode_tui.model.text import exact
from tests.support.waiting import until

GLYPHS = {
    "joined": "👨\u200d👩\u200d👧\u200d👦",
    "selected": "⚠\ufe0f✔\ufe0f1\ufe0f\u20e3",
    "flags": "🇺🇦🇯🇵🇺",
    "toned": "👍🏽👍🏿",
    "marked": "e\u0301>\u0338कि",
    "ambiguous": "→±Ω…§" * 3,
    "new": "\U0001fae9\U0001fa89\ue0b0\u0378",
    "single": "🚀🥲修复" * 5,
    "jamo": "\u1112\u1161\u11ab\u0600",
}
COMMAND = "\n".join(f'echo "{glyphs} hi" >{name}.py' for name, glyphs in GLYPHS.items())


def ascii_of(text):
    return re.sub("[^!-~]", "", text)


def shows_whole(screen, text):
    """All of its ASCII, which is all that a shell gives a meaning, in order and with no stray."""
    until(lambda: all(ascii_of(line) in ascii_of(screen()) for line in text.split("\n")), screen)


def shows_in_xterm_js(terminal, text):
    for widths in ("6", "11", "wide"):
        shows_whole(lambda widths=widths: terminal.in_xterm_js(widths), exact(text))


@pytest.mark.parametrize("size", [(120, 32), (80, 24)])
def test_a_command_in_xterm_js(machine, other, window, size):
    terminal = window(size=size)
    terminal.shows("Careful")
    terminal.type(f"\x1b[200~ask {json.dumps([COMMAND], ensure_ascii=False)}\x1b[201~\r")
    terminal.shows("esc Later")
    shows_in_xterm_js(terminal, COMMAND)
    assert '$ echo "👨<U+200D>👩<U+200D>👧<U+200D>👦 hi" >joined.py' in terminal.in_xterm_js("11")
    terminal.type("\x1b")
    terminal.shows("^g Answer")
    terminal.type("\x1b[19~")
    terminal.shows("Inbox")
    shows_in_xterm_js(terminal, "\n".join(COMMAND.split("\n")[:5]))


def test_a_command_and_its_rule_in_tmux(machine, other, tmux):
    short = f"say {GLYPHS['toned']}{GLYPHS['ambiguous']} END"
    machine.cli("run", "ask " + json.dumps([COMMAND, short]), "--background")
    tmux.launch()
    tmux.shows("1 waiting")
    tmux.type("\x07")
    shows_whole(lambda: tmux.text, exact(COMMAND))
    tmux.answer(1)
    shows_whole(lambda: tmux.text, exact(f'2 Allow "{short}" for this thread'))


def test_trust_a_path_and_a_diff_in_xterm_js(machine, model, window):
    hook = f"echo {GLYPHS['joined'] * 3} >hooked"
    hooks = {"Stop": [{"hooks": [{"type": "command", "command": hook}]}]}
    machine.write("shop/.claude/settings.json", json.dumps({"hooks": hooks}, ensure_ascii=False))
    name = f"{GLYPHS['joined']}{GLYPHS['flags']}.sh"
    model.scenes["go"] = [tool("Write", file_path=str(machine.project / name), content=COMMAND)]
    terminal = window()
    terminal.shows("Describe a task")
    terminal.send("go")
    terminal.shows("Trust this folder?")
    shows_in_xterm_js(terminal, hook)
    terminal.answer(1)
    terminal.shows("Make this edit?")
    shows_in_xterm_js(terminal, f"{name} +9 -0\n{COMMAND}")


def test_run_in_xterm_js(other, window):
    terminal = window("run", "ask " + json.dumps([COMMAND]), size=(80, 32))
    terminal.shows("Choose 1-")
    shows_in_xterm_js(terminal, COMMAND)


def test_random_text_is_shown_with_nothing_lost_and_nothing_that_joins():
    rng = random.Random(1)
    atoms = [*"".join(GLYPHS.values()), *"a> \n", "<U+200D>", "<U+003C>"]
    for _ in range(2_000):
        stray = chr(rng.randrange(0x2500, 0x20000))
        text = "".join(rng.choices([*atoms, stray], k=8))
        shown = exact(text)
        assert re.sub(r"<U\+(\w+)>", lambda code: chr(int(code[1], 16)), shown) == text
        for before, character in zip(" " + shown, shown, strict=False):
            kind = unicodedata.category(character)
            is_accent = kind == "Mn" and before.isalpha() and not before.isascii()
            assert kind[0] in "LNPS" or character in " \n" or is_accent
