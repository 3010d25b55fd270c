import os

import pytest
from rich.cells import cell_len
from textual import events

from linkcode_tui.demo.model_api import text, tool
from tests.support.machine import ACP_AGENT
from tests.support.ui import opened

MARKUP = "[/ [/dim] x [b + [a=1,b=2]"


@pytest.fixture
async def acp(machine):
    machine.configure(other=ACP_AGENT)
    async with opened(machine, agent="other") as ui:
        yield ui


async def test_text_shows_while_it_streams(ui, model):
    await ui.send("hold: it")
    await ui.shows("before it", "▸ Running")
    assert "after it" not in ui.text


async def test_thinking_and_output_fold_and_expand(ui):
    await ui.turn("think: first idea\nsecond idea")
    await ui.send("bash: bash -lc 'seq 100 109; exit 2'")
    await ui.answer(1)
    await ui.shows("finished")
    await ui.shows("Thinking: second idea", "✗ Run   seq 100 109; exit 2", "exit 2", "7 more lines")
    assert "  103" not in ui.text
    await ui.press("ctrl+o")
    await ui.shows("$ bash -lc 'seq 100 109; exit 2'", "  103")
    await ui.press("ctrl+o", "shift+tab", "k", "enter")
    await ui.shows("  103", "Thinking: second idea")


async def test_edits_show_as_numbered_diffs(ui, machine, model):
    file = str(machine.write("shop/a.py", "\n".join(f"x{n} = {n}" for n in range(1, 60))))
    edit = tool("Edit", file_path=file, old_string="x41 = 41", new_string="x41 = 0")
    model.scenes["edit"] = [tool("Read", file_path=file), edit]
    await ui.send("edit")
    await ui.answer(1, "41 - x41 = 41", "41 + x41 = 0")
    await ui.shows("59 lines", "✓ Edit  a.py", "+1 -1", "41 - x41 = 41", "41 + x41 = 0")


async def test_a_todo_list_goes_on_after_a_resume(ui, model):
    model.scenes["list"] = [
        *(tool("TaskCreate", subject=name, description="") for name in ("Dig", "Plant")),
        tool("TaskUpdate", taskId="1", status="in_progress"),
    ]
    model.scenes["tick"] = [tool("TaskUpdate", taskId="1", status="completed")]
    await ui.turn("list")
    await ui.shows("▸ Dig", "◦ Plant")
    assert ui.text.count("To do") == 1
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.turn("tick")
    await ui.shows("To do, 1 of 2 done", "✓ Dig")


async def test_compaction_is_marked(ui):
    await ui.turn("say: one")
    await ui.press(*"/compact", "enter")
    await ui.shows("── Context compacted ──")


async def test_retries_and_errors_are_in_plain_words(machine):
    os.environ["CLAUDE_CODE_MAX_RETRIES"] = "1"
    async with opened(machine) as ui:
        await ui.send("fail: 500")
        await ui.shows("error 500. Retry 1 of 1", "Error: API Error: 500", "✗ Idle", "failed")
        await ui.turn("say: better")
        await ui.shows("◦ Idle")


async def test_a_huge_line_is_shortened_and_the_thread_resumes(ui, machine, model):
    file = machine.write("shop/huge.txt", "x" * (12 << 20) + "\nend\n")
    edit = tool("Edit", file_path=str(file), old_string="end", new_string="fin")
    model.scenes["huge"] = [
        tool("Bash", command="cat huge.txt"),
        tool("Read", file_path=str(file), offset=2),
        edit,
    ]
    await ui.switch_to("Policy: Accept edits")
    await ui.send("huge")
    await ui.answer(1, "huge.txt")  # it is too large for a checkpoint
    await ui.reaches("idle")
    await ui.press("ctrl+o")
    await ui.shows("finished")
    assert file.read_text().endswith("fin\n")
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.turn("recall")
    await ui.shows("I recall huge")


async def test_markup_and_escapes_are_shown_as_typed(ui, model):
    command = f"touch '{MARKUP}' \u202egpj.exe"
    model.scenes[MARKUP] = [
        tool("Bash", command=command),
        text(f"`{MARKUP}` \x1b]0;x\x07 &#x202e;"),
    ]
    await ui.send(MARKUP)
    await ui.is_asked(f"· {MARKUP}", f"$ touch '{MARKUP}' <U+202E>gpj.exe")
    await ui.answer(1)
    await ui.shows(f"─ {MARKUP} ─", f"▌ {MARKUP}", f"{MARKUP} ␛]0;x␇ <U+202E>")
    await ui.press("ctrl+k", *"dim]")
    await ui.shows(f"> {MARKUP}")
    await ui.press("escape")
    await ui.run("Workspaces")
    await ui.pick("Add")
    await ui.pick("it is [b]gone")  # a word of its own, which the toast does not break
    await ui.until(lambda: any("[b]gone" in line for line in ui.lines))


@pytest.mark.parametrize("columns", [80, 40])
async def test_wide_text_keeps_the_borders_in_line(machine, columns):
    wide = "修复登录 ⚠️ 👩‍💻 é " * 12
    async with opened(machine, size=(columns, 24)) as ui:
        await ui.send(f"bash: touch '{wide}'")
        await ui.is_asked("修复登录")
        framed = [line for line in ui.lines if line.startswith("┃")]
        assert all(line.endswith("┃") and cell_len(line) == columns for line in framed)
        assert "".join(framed).count("💻") >= 12
        await ui.press("escape")
        assert {cell_len(line) for line in ui.lines} == {columns}


async def test_the_view_holds_its_place_while_text_streams_and_on_resize(acp, machine):
    def top():
        return next(
            line.split("message ")[1].split()[0] for line in acp.lines if "message " in line
        )

    await acp.turn("many 5000")
    await acp.shows("message 4999")
    await acp.send(f"drip {machine.home / 'enough'}")
    await acp.press(*["pageup"] * 12)
    await acp.until(lambda: "message " in acp.text and "… " not in acp.lines[2][33:])
    place, document = top(), acp.app.main.transcript.document
    length = len(document.items[document.count - 1].text)
    await acp.until(lambda: len(document.items[document.count - 1].text) > length + 50)
    assert top() == place
    await acp.pilot.resize_terminal(104, 40)
    assert top() == place

    await acp.press("ctrl+n", "ctrl+t", "j", "enter")
    await acp.until(lambda: "message " in acp.text and top() == place)
    await acp.press("shift+tab", "g")
    await acp.shows("▌ many 5000", "message 0 ")
    assert len(acp.app.main.transcript.document.items) < 600
    await acp.press("G")
    await acp.shows("┃drip")


async def test_the_mouse_scrolls_selects_and_expands(acp):
    await acp.turn("work")
    await acp.turn('say "alpha beta gamma"')
    y = next(y for y, line in enumerate(acp.lines) if "│ alpha beta" in line)
    x = acp.lines[y].index("beta")
    await acp.pilot.mouse_down(offset=(x, y))
    await acp.pilot.hover(offset=(x + 3, y))
    await acp.pilot.mouse_up(offset=(x + 3, y))
    assert acp.app.main.transcript.selected_text == "beta"

    y = next(y for y, line in enumerate(acp.lines) if "make test" in line)
    await acp.pilot.click(offset=(x, y))
    await acp.shows("$ bash -lc 'make test'")

    await acp.turn("many 40")
    await acp.shows("message 39")
    for _ in range(3):
        await acp.pilot._post_mouse_events([events.MouseScrollUp], offset=(x, 5))
    await acp.until(lambda: "message 39" not in acp.text)
