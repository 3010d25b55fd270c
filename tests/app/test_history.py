"""Importing what Claude Code wrote, and sharing a conversation with it."""

import json
import subprocess

import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.agents import Claude, Codex, Pi
from tests.support.ui import opened
from tests.support.waiting import until


def transcript_of(machine):
    [file] = machine.home.glob(".claude/projects/*/*.jsonl")
    return file


def imported_texts(machine):
    [thread] = machine.json("import", "--all")
    texts = machine.texts(thread)
    machine.cli("thread", "close", thread["id"])
    return texts


def test_what_came_before_a_compaction_is_kept_and_injected_rows_are_not(machine, in_process):
    machine.write("shop/CLAUDE.md", "Secret house rules")
    claude = Claude(machine)
    claude.take_turn_outside("say: before")
    for prompt in ("/compact", "say: after"):
        claude.take_turn_outside(prompt, transcript_of(machine).stem)
    assert imported_texts(machine) == [
        *("say: before", "before", "Context compacted", "/compact", "say: after", "after")
    ]


def test_a_damaged_or_oddly_saved_transcript_loses_only_its_bad_rows(machine, in_process):
    Claude(machine).take_turn_outside("say: one")
    file = transcript_of(machine)
    Claude(machine).take_turn_outside("say: two", file.stem)
    rows = file.read_text().splitlines()
    odd = ['{"parentUuid": "torn', "", '{"parentUuid": 7, "type": "user", "message": 3}', "[1]"]
    unknown = '{"parentUuid": null, "type": "from-the-future"}'
    file.write_bytes(
        ("\ufeff" + "\r\n".join([unknown, *rows[:9], *odd, *rows[9:], odd[0]])).encode()
    )
    (file.parent / "empty.jsonl").touch()
    (file.parent / "binary.jsonl").write_bytes(bytes(range(256)))
    assert imported_texts(machine) == ["say: one", "one", "say: two", "two"]


@pytest.mark.parametrize("kind", [Codex, Pi])
def test_other_agents_files_survive_an_editor_too(machine, kind, in_process):
    (agent := kind(machine)).set_up()
    agent.take_turn_outside("say: one")
    [file] = machine.home.glob(f".{agent.name}/**/sessions/**/*.jsonl")
    file.write_bytes(file.read_bytes().replace(b"\n", b"\r\n") + b'\r\n{"torn')
    [thread] = machine.json("import", "--all")
    assert machine.texts(thread) == ["say: one", "one"]
    assert machine.json("run", "recall", "--thread", thread["id"])["reply"] == "I recall say: one"


def test_a_branch_that_was_gone_back_on_is_left_out(machine, in_process):
    claude = Claude(machine)
    claude.take_turn_outside("say: one")
    file = transcript_of(machine)
    rows = map(json.loads, file.read_text().splitlines())
    [answer] = [row["uuid"] for row in rows if row["type"] == "assistant"]
    claude.take_turn_outside("say: regretted", file.stem)
    command = [*claude.own_command("say: instead", file.stem), f"--resume-session-at={answer}"]
    subprocess.run(command, cwd=machine.project, stdin=subprocess.DEVNULL, check=True)
    assert imported_texts(machine) == ["say: one", "one", "say: instead", "instead"]


async def test_a_message_sent_mid_turn_is_imported_in_its_place(machine, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="pwd"))]
    async with opened(machine) as ui:
        await ui.send("go")
        await ui.shows("before it")
        await ui.send("say: steered")
        await ui.press("f3")
        await ui.shows("▌ say: steered")
        model.release("it")
        await ui.reaches("idle")
        machine.cli("thread", "close", ui.thread.id)
    assert imported_texts(machine) == ["go", "before it after it", "pwd", "say: steered", "steered"]


async def test_the_picker_searches_previews_and_imports_in_bulk(machine):
    elsewhere = machine.repository("api")
    Claude(machine).take_turn_outside("say: nearby apples")
    Claude(machine).take_turn_outside("say: nearby pears")
    machine.project, here = elsewhere, machine.project
    Claude(machine).take_turn_outside("say: newer but far")
    async with opened(machine, directory=here) as ui:
        await ui.shows("Import earlier conversations")
        await ui.press("f12")
        await ui.shows("> say: nearby pears", "▌ say: nearby pears", "Import all 3")
        await ui.type("apples")
        await ui.shows("▌ say: nearby apples")
        await ui.press(*["backspace"] * 6)
        await ui.pick("Import all 2")
        await ui.answer(1)
        await ui.shows("Imported 2 conversations.", "▪ say: nearby apples", "▪ say: nearby pears")


async def test_turns_in_the_plain_cli_appear_while_the_thread_is_open(ui, machine):
    await ui.turn("say: here")
    for prompt in ("bash: echo there", "say: again"):
        Claude(machine).take_turn_outside(prompt, ui.thread.history_id)
        await ui.shows(f"▌ {prompt}")
    await ui.turn("recall")
    await ui.shows("✓ Run   echo there", "I recall say: here / bash: echo there / say: again")
    assert len(machine.texts({"id": ui.thread.id})) == 9


@pytest.mark.parametrize("kind", [Claude, Codex], ids=["claude", "codex"])
async def test_a_conversation_that_is_open_elsewhere_offers_a_fork(machine, model, kind):
    agent = kind(machine)
    agent.set_up()
    thread = machine.json("run", "say: shared", "--agent", agent.name)
    command = agent.own_command("hold: it", thread["history_id"])
    other = subprocess.Popen(command, cwd=machine.project, stdin=subprocess.DEVNULL)
    until(lambda: model.requests_for("hold: it"))
    async with opened(machine) as ui:
        await ui.press(*"recall", "enter")
        await ui.answer(1, "Open elsewhere", "Fork it")
        await ui.until(lambda: ui.thread.title.endswith("(fork)") and ui.draft == "recall")
        await ui.turn("")
        await ui.shows("I recall say: shared")
    for process in machine.running("hold: it"):
        process.kill()
    other.wait()
    machine.cli("run", "say: a dead process is no obstacle", "--thread", thread["id"])


async def test_a_thread_of_an_agent_that_is_not_installed_is_read_only(machine):
    pi = Pi(machine)
    pi.set_up()
    pi.take_turn_outside("say: from pi")
    machine.configure(pi=["/nowhere/pi"])
    machine.cli("import", "--all")
    async with opened(machine) as ui:
        await ui.shows("│ from pi", "Read-only", "Pi is not installed.")
        await ui.press(*"more", "enter")
        await ui.shows("This thread is read-only.")
        assert ui.draft == "more"
