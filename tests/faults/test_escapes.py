"""Text from agents and files never acts on the terminal, and a prompt shows what will run."""

import json
import re
import unicodedata

from linkcode_tui.agents.tools import Tool, Toolbox
from linkcode_tui.cli.asking import describe
from linkcode_tui.model.text import exact
from tests.support.repositories import commit_files
from tests.support.ui import opened

HOSTILE = "a\x1b]52;c;eA==\x07b\x1b[2Jc\x9b2Jd\u202ee\rf\x08g"
ACTING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202e]")


def test_nothing_in_a_command_passes_for_a_space_or_for_nothing():
    for code in (*range(0x10000), *range(0xE0000, 0xE0200)):
        character = chr(code)
        is_blank = unicodedata.category(character) in ("Zs", "Zl", "Zp", "Cc")
        is_invisible = unicodedata.bidirectional(character) == "BN"
        if (is_blank or is_invisible) and character not in " \t\n":
            assert character not in exact(f"a{character}b"), hex(code)
    assert exact("修复 🚀 ✅ é Привет ที") == "修复 🚀 ✅ é Привет ที"


async def test_a_prompt_shows_that_a_comment_is_none(ui):
    await ui.send("ask " + json.dumps(["echo ok\u00a0#; touch made"]))
    await ui.is_asked("$ echo ok<U+00A0>#; touch made")


def test_an_edit_names_the_file_that_would_change(tmp_path):
    (tmp_path / "notes\n$ ok").symlink_to(".bashrc")
    tools = Toolbox({"write": Tool("Write", "edit", "path")}, str(tmp_path.resolve()))
    request = tools.request("write", {"path": "notes\n$ ok", "content": "x"})
    assert "notes␊$ ok (a link to .bashrc)\n" in describe(request)


async def test_every_part_of_the_window(ui, machine):
    machine.write(f"shop/{HOSTILE}.txt", HOSTILE)

    def is_harmless():
        assert not ACTING.search(ui.text), ui.text
        return "␛" in ui.text

    await ui.send("everywhere " + json.dumps(HOSTILE))
    await ui.is_asked()
    assert is_harmless()
    await ui.answer(1)
    await ui.reaches("idle")
    await ui.pilot.resize_terminal(160, 70)
    for keys in (["ctrl+o"], ["ctrl+l"], ["ctrl+k"], [*"/"], [*"@a"]):
        await ui.press(*keys)
        await ui.pilot.pause()
        await ui.until(is_harmless)
        await ui.press("escape" if ui.has_dialog else "ctrl+c" if ui.draft else "end")


def test_every_command(machine, other):
    asked = machine.cli("run", "everywhere " + json.dumps(HOSTILE), status=3)
    [thread] = machine.json("list")
    runs = [asked, machine.cli("list"), machine.cli("show", thread["id"])]
    row = {"type": "user", "cwd": f"/{HOSTILE}", "message": {"role": "user", "content": HOSTILE}}
    machine.write(".claude/projects/a/a.jsonl", {"parentUuid": None, "uuid": "a", **row})
    runs += [machine.cli("import", "--agent", "claude", flag) for flag in ("--list", "--all")]
    runs += [machine.cli("search", "]52;"), machine.cli("thread", "stop", thread["id"])]
    runs.append(machine.cli("run", "hi", "--dir", HOSTILE, status=1))
    for done in runs:
        printed = done.stdout + done.stderr
        assert "␛" in printed and not ACTING.search(printed), printed


def test_run_says_when_the_start_of_a_command_has_scrolled_away(other, window):
    prompt = "ask " + json.dumps(["touch HIDDEN" + "\n" * 60 + "echo ok"])
    terminal = window("run", prompt, size=(80, 24))
    terminal.shows("> echo ok", "more lines above", "Choose 1-")
    assert "$ touch HIDDEN" not in terminal.text


def test_no_byte_of_it_reaches_a_real_terminal_or_its_title(machine, other, window):
    terminal = window(size=(160, 60))
    terminal.shows("Careful")
    terminal.type("\x1b[O")  # out of focus, it also sends a notification
    machine.cli("run", "everywhere " + json.dumps(HOSTILE), status=3)
    terminal.shows("1 waiting")
    terminal.type("\x1b[I\x07")
    terminal.answer(1)
    terminal.shows("outcomes: allow_once", "␛]52;")
    for acting in ("\x1b]52", "\x07b", "\x1b[2Jc", "\x9b", "\u202e", "e\rf", "\x08"):
        assert acting.encode() not in terminal.output


def change_a_hostile_file(machine, *flags):
    commit_files(machine, a_txt="one\n")
    machine.write("hostile", HOSTILE)
    script = 'cp ~/hostile "$(cat ~/hostile)"; cp ~/hostile "$(printf \'not\\377text\')"'
    return machine.json("run", f"shell {script}", *flags)["id"]


def test_a_file_name_and_its_diff_in_every_command(machine, other, in_process):
    thread = change_a_hostile_file(machine, "--worktree")
    for words in (
        ["diff", thread],
        ["diff", thread, "--stat"],
        ["rewind", thread, "1", "--unsure"],
        ["thread", "close", thread],
    ):
        done = machine.cli(*words)
        printed = done.stdout + done.stderr
        assert "␛" in printed and not ACTING.search(printed), printed
    assert not ACTING.search(machine.cli("worktrees").stdout)


async def test_a_file_name_and_its_diff_in_review_and_rewind(machine, other):
    change_a_hostile_file(machine)
    async with opened(machine, size=(160, 40)) as ui:
        await ui.shows("2 files changed")
        machine.write("shop/not\udcfftext", "a name like this must not end the watch")
        machine.write("shop/a.txt", "two\n")
        await ui.shows("3 files changed")
        for keys in (["ctrl+r"], ["s"], ["c", *"why", "enter"]):
            await ui.press(*keys)
            await ui.until(lambda: ui.has_dialog and ui.text.count("<U+202E>") > 1)
            assert not ACTING.search(ui.text), ui.text
        await ui.press("escape")
        await ui.run("Rewind to")
        await ui.pick("shell")
        await ui.answer(1, r"not\xfftext stays")
        await ui.is_asked("<U+202E>")
        assert not ACTING.search(ui.text), ui.text
