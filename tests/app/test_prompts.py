"""Permission prompts, questions, and the guard that keeps typing from answering them."""

import asyncio

import pytest

from linkcode_tui.demo.model_api import Reply, tool
from tests.support.ui import opened


async def asked_to_touch(ui):
    await ui.send("bash: touch made")
    await ui.is_asked("$ touch made", "in ~/shop")


async def test_a_denied_command_does_not_run_and_the_reason_reaches_the_model(ui, machine, model):
    await asked_to_touch(ui)
    await ui.answer(4, "1  Allow once", '2  Allow "touch *" for this thread', "3  Deny")
    await ui.pick("use make instead")
    await ui.shows("◦ Idle", "denied")
    assert model.heard("The user said no: use make instead")
    assert not (machine.project / "made").exists()


@pytest.mark.parametrize("keys_before_request", [0, 3])
async def test_typing_never_answers(ui, machine, model, keys_before_request):
    model.scenes["go"] = [model.held("it", tool("Bash", command="touch made"))]
    await ui.send("go")
    await ui.type("yes and 1 2"[:keys_before_request])
    model.release("it")
    await ui.reaches("awaiting_input")
    for key in "yes and 1 2"[keys_before_request:]:
        await ui.press(key)
        await asyncio.sleep(0.03)
    assert ui.draft == "yes and 1 2"
    await ui.press("enter")
    await ui.shows("Queued  yes and 1 2", "Run this command?", "^g Answer")
    assert ui.thread.requests and not (machine.project / "made").exists()


async def test_keys_in_the_first_half_second_belong_to_the_composer(ui):
    await asked_to_touch(ui)
    await ui.press("escape")
    await ui.press("ctrl+g", "1")
    assert (ui.draft, ui.has_dialog) == ("1", False)
    assert ui.thread.requests


async def test_enter_alone_decides_nothing(ui):
    await asked_to_touch(ui)
    await ui.press("enter", "enter")
    assert ui.has_dialog and ui.thread.requests


async def test_other_text_puts_it_off_and_takes_the_digits_along(ui, machine):
    await asked_to_touch(ui)
    await ui.type("12 files")
    assert (ui.draft, ui.has_dialog) == ("12 files", False)

    await ui.press("ctrl+c", "ctrl+g")
    await ui.is_asked()
    await ui.paste("1\n")
    assert (ui.draft, ui.has_dialog) == ("1\n", False)

    await ui.press("ctrl+g")
    await ui.is_asked()
    await ui.press("down", "enter")
    await ui.reaches("idle")
    assert (machine.project / "made").exists() and ui.draft == "1\n"


async def test_a_request_does_not_open_over_another_dialog_or_for_another_thread(ui, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="touch made"))]
    await ui.send("go")
    await ui.press("f1")
    model.release("it")
    await ui.reaches("awaiting_input")
    await ui.shows("In the composer")
    await ui.press("escape", "ctrl+n")
    await ui.shows("1 waiting (^g)", "New task")
    assert not ui.has_dialog
    await ui.press("ctrl+g")
    await ui.is_asked("touch made")


async def test_a_doubled_enter_answers_one_of_three(ui, machine, model):
    files = [machine.write(f"outside/{name}", "") for name in "abc"]
    model.scenes["three"] = [Reply(tuple(tool("Read", file_path=str(file)) for file in files))]
    await ui.send("three")
    await ui.is_asked("1 of 3")
    await ui.press("1", "enter", "enter")
    await ui.is_asked("1 of 2")
    assert len(ui.thread.requests) == 2


@pytest.mark.parametrize(
    "command",
    ["echo ok" + "\n" * 61 + "touch HIDDEN", "touch " + "x" * 5000 + " HIDDEN"],
    ids=["tall", "wide"],
)
async def test_hidden_lines_are_announced_and_scroll_into_view(machine, model, command):
    model.scenes["long"] = [tool("Bash", command=command)]
    async with opened(machine, size=(80, 24)) as ui:
        await ui.send("long")
        await ui.is_asked("more lines below", "1  Allow once", "4  Deny and say why")
        assert "HIDDEN" not in "".join(line for line in ui.lines if "Allow" not in line)
        await ui.press(*["pagedown"] * 6)
        await ui.shows("HIDDEN", "more lines above", "4  Deny and say why")


async def test_always_allow_lasts_for_the_thread_until_widened_or_revoked(ui, machine, model):
    settings = lambda: [*machine.project.glob(".claude/*"), *machine.home.glob(".claude/sett*")]  # noqa: E731
    await ui.send("bash: mkdir -p one")
    await ui.answer(2, '"mkdir *"')
    await ui.reaches("idle")
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.turn("bash: mkdir -p two")
    assert (machine.project / "two").is_dir() and not settings()

    await ui.send("bash: mkdir -p three && touch sneaked")
    await ui.answer(3, "touch sneaked")
    await ui.reaches("idle")

    await ui.press("ctrl+n")
    await ui.send("bash: mkdir -p four")
    await ui.is_asked()
    await ui.press("escape", "ctrl+t", "j")
    await ui.run("Always-allow")
    await ui.shows('"mkdir *"', "this thread")
    await ui.press("enter")
    await ui.pick("Widen")
    await ui.shows("whole workspace")
    await ui.until((machine.project / "four").is_dir)
    await ui.press("enter")
    await ui.pick("Revoke")
    await ui.reaches("idle")
    await ui.send("bash: mkdir -p five")
    await ui.is_asked("mkdir -p five")


async def test_always_allowing_edits_stops_at_sensitive_files(ui, machine):
    await ui.send("write: a.txt")
    await ui.answer(2, "edits to project files")
    await ui.reaches("idle")
    await ui.turn("write: b.txt")
    assert (machine.project / "b.txt").exists()
    await ui.send("write: .git/hooks/pre-commit")
    await ui.is_asked("sensitive file")


async def test_questions_take_one_several_or_a_typed_answer(ui, model):
    def question(text, multiple=False):
        options = [
            {"label": name, "description": f"Use {name}"} for name in ("Red", "Blue", "Teal")
        ]
        return {"question": text, "header": "H", "options": options, "multiSelect": multiple}

    questions = [question("Door?"), question("Walls?", True), question("Roof?")]
    model.scenes["paint"] = [tool("AskUserQuestion", questions=questions)]
    await ui.send("paint")
    await ui.answer(2, "Question 1 of 3", "Door?", "Blue: Use Blue")
    await ui.is_asked("Walls?")
    await ui.press("1", "3", "enter")
    await ui.answer(4, "Roof?")
    await ui.pick("Thatch")
    await ui.reaches("idle")
    assert all(map(model.heard, ['"Door?"="Blue"', '"Walls?"="Red, Teal"', '"Roof?"="Thatch"']))


async def test_the_inbox_lists_every_request_with_its_whole_command(ui):
    for name in ("first", "second"):
        await ui.press("ctrl+n")
        await ui.send(f"bash: touch {name} {'padding ' * 12}{name}-end")
        await ui.is_asked()
        await ui.press("escape")
    await ui.press("ctrl+n", "f8")
    await ui.shows("first-end")
    await ui.press("down")
    await ui.shows("second-end")
    await ui.press("escape", "ctrl+g")
    await ui.is_asked("first-end")
