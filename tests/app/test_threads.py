import json
import subprocess
import sys

from linkcode_tui.demo.model_api import tool
from tests.support.machine import ACP_AGENT
from tests.support.ui import opened
from tests.support.waiting import is_gone


async def test_prompt_approve_quit_reopen_and_continue(machine):
    async with opened(machine) as ui:
        await ui.shows("What should Claude Code do in ~/shop?", "Ask permissions")
        await ui.send("write: notes.txt")
        await ui.is_asked("Make this edit?", "+ written")
        assert not (machine.project / "notes.txt").exists()
        await ui.answer(1)
        await ui.shows("◦ Idle", "✓ Write notes.txt", "+1 -0", "context 2%", "$0.")
        assert (machine.project / "notes.txt").read_text() == "written\n"
        await ui.type("half a thought")
    assert machine.agents() == []

    async with opened(machine) as ui:
        await ui.shows("▪ Stopped", "✓ Write notes.txt")
        assert ui.draft == "half a thought"
        await ui.press("ctrl+c")
        await ui.turn("recall")
        await ui.shows("I recall write: notes.txt")


async def test_threads_run_at_once_each_with_its_own_status_and_draft(ui, model):
    await ui.send("hold: one")
    await ui.type("for the first")
    await ui.press("ctrl+n")
    assert ui.draft == ""
    await ui.send("bash: touch two")
    await ui.is_asked("touch two")
    await ui.press("escape", "ctrl+n")
    await ui.turn("say: Is that all?")
    await ui.shows("◦ say: Is that all?", "! bash: touch two", "▸ hold: one", "1 waiting")

    model.release("one")
    await ui.until(lambda: any("◦ hold: one" in line and "new" in line for line in ui.lines))
    await ui.press("ctrl+t", "j", "j", "enter")
    await ui.shows("before one after one")
    assert ui.draft == "for the first"
    await ui.until(lambda: not ui.thread.unread)


async def test_stop_ends_every_descendant_and_nothing_else(ui, machine):
    bystander = subprocess.Popen(["sleep", "1001"])
    stubborn = "import os, signal, time; signal.signal(15, signal.SIG_IGN); os.setsid();"
    stubborn += " os.fork() and os._exit(0); open('up', 'w'); time.sleep(1002)"
    machine.write("shop/stubborn.py", stubborn)
    await ui.send(f"bash: {sys.executable} stubborn.py; env -i sleep 1003")
    await ui.answer(1)
    await ui.until(lambda: (machine.project / "up").exists())
    [agent] = machine.agents()
    await ui.until(lambda: any(child.name() == "sleep" for child in agent.children(True)))
    doomed = [agent, *agent.children(True), *machine.running("stubborn.py")]

    await ui.press("ctrl+t", "x")
    await ui.shows("▪ Stopped")
    await ui.until(lambda: all(is_gone(process.pid) for process in doomed))
    assert bystander.poll() is None
    bystander.kill()

    await ui.press("R", "escape")
    await ui.reaches("idle")
    await ui.turn("recall")
    await ui.shows("I recall bash:")


async def test_close_needs_confirming_and_leaves_the_agents_transcript(ui, machine):
    await ui.turn("say: hello")
    history_id = ui.thread.history_id
    await ui.press("ctrl+t", "X", "enter")
    await ui.answer(1, "Close this thread?")
    await ui.until(lambda: ui.thread.is_draft and "say: hello" not in ui.text)
    [transcript] = machine.home.glob(f".claude/projects/*/{history_id}.jsonl")
    rows = [json.loads(line) for line in transcript.read_text().splitlines()]
    assert any("hello" in str(row.get("message")) for row in rows)


async def test_a_killed_agent_expires_its_request_and_disturbs_no_other_thread(ui, machine, model):
    await ui.send("hold: other")
    [other] = machine.agents()
    await ui.press("ctrl+n")
    await ui.send("bash: touch never")
    await ui.is_asked()
    [victim] = [agent for agent in machine.agents() if agent != other]
    victim.kill()
    await ui.shows("Claude Code was killed by signal 9", "Stopped", "cancelled", "▸ hold: other")
    assert not ui.has_dialog and not ui.thread.requests

    await ui.turn("recall")
    await ui.shows("I recall bash: touch never")
    assert not (machine.project / "never").exists()


async def test_a_missing_directory_or_program_keeps_the_prompt(machine):
    machine.configure(ghost=["/nowhere/agent"])
    async with opened(machine, agent="ghost") as ui:
        await ui.press(*"my prompt", "enter")
        await ui.shows("Cannot start ghost (/nowhere/agent)", "agents.ghost.command")
        assert ui.draft == "my prompt"

        await ui.press("f4")
        await ui.pick("Claude")
        await ui.turn("")
        await ui.run("Stop thread")
        await ui.reaches("stopped")
        machine.project.rename(machine.home / "moved")
        await ui.press(*"again", "enter")
        await ui.shows("shop does not exist")
        await ui.press("escape")
        await ui.until(lambda: ui.draft == "again")


async def test_a_lost_history_is_told_before_going_on_without_it(ui, machine):
    await ui.turn("say: hello")
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    for transcript in machine.home.glob(".claude/projects/*/*.jsonl"):
        transcript.unlink()
    await ui.press(*"say: anew", "enter")
    await ui.shows("no longer has this conversation", "On hold  say: anew")
    await ui.press("f3")
    await ui.shows("It goes on without the context above.", " anew ")


async def test_new_thread_picks_an_agent_and_completes_a_directory(machine):
    machine.configure(other=ACP_AGENT)
    machine.repository("api [x] é")
    async with opened(machine) as ui:
        await ui.run("New thread")
        await ui.pick("other")
        await ui.pick("Add a directory")
        await ui.press(*"ap", "tab", "enter")
        await ui.shows("What should other do in ~/api [x] é?")
        await ui.turn('say "there"')

        await ui.run("Workspaces")
        await ui.until(lambda: 0 < ui.text.find("~/api") < ui.text.find("~/shop"))
        await ui.pick("api")
        await ui.pick("Rename")
        await ui.pick("Backend")
        await ui.pick("shop")
        await ui.pick("Remove")
        await ui.answer(1)
        await ui.until(lambda: "Backend" in ui.text and "~/shop" not in ui.text)
        assert machine.project.is_dir()


async def test_background_work_is_counted_and_its_end_starts_a_turn(ui, machine, model):
    waits = "until test -e go; do sleep 0.05; done; echo w''ent"
    model.scenes["job"] = [tool("Bash", command=waits, run_in_background=True)]
    await ui.send("job")
    await ui.answer(1)
    await ui.shows("Idle, 1 background task", "in background")
    machine.write("shop/go", "")
    await ui.shows("Background task completed.")
    await ui.until(lambda: not ui.thread.at_work)
    await ui.run("Agents")
    await ui.shows("✓ until test -e go", "went")


async def test_an_idle_agent_is_stopped_and_resumes_on_the_next_message(machine):
    machine.configure("stop_idle_minutes = 0.01")
    async with opened(machine) as ui:
        await ui.send("say: one")
        await ui.reaches("stopped")
        assert machine.agents() == []
        await ui.send("recall")
        await ui.shows("I recall say: one")


async def test_a_task_is_listed_and_can_be_left_or_interrupted_while_its_agent_starts(machine):
    gate = machine.home / "gate"
    waits = f'until test -e {gate}; do sleep 0.05; done; exec "$@"'
    machine.configure(slow=["sh", "-c", waits, "sh", *ACP_AGENT])
    async with opened(machine, agent="slow") as ui:
        await ui.press(*'say "one"', "enter", "ctrl+n", *'say "two"', "enter")
        await ui.shows('◌ say "one"', '◌ say "two"', "◌ Starting")
        await ui.press("escape", "escape")
        await ui.shows("▪ Stopped", 'On hold  say "two"')
        gate.touch()
        await ui.shows('◦ say "one"')


async def test_a_path_typed_in_the_directory_picker_is_completed(ui, machine):
    machine.repository("api")
    await ui.press("f5", *"~/ap", "tab", "enter")
    await ui.shows("What should Claude Code do in ~/api?")
