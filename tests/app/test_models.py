import re
import sys

from linkcode_tui.agents.claude.adapter import bundled_program
from linkcode_tui.demo.model_api import tool
from tests.support.ui import opened

LISTED = {
    "Opus 4.8": "claude-opus-4-8",
    "Opus 4.7 (Legacy)": "claude-opus-4-7",
    "Opus 4.6 (Legacy)": "claude-opus-4-6",
    "Sonnet 4.6 (Legacy)": "claude-sonnet-4-6",
    "Haiku 4.5": "claude-haiku-4-5",
    "Fable 5.2": "claude-fable-5-2",
    "Sonnet 5": "claude-sonnet-5",
}
# Stands between LinkCode and the real program, and loses live switches that involve Max.
DEAF_TO_MAX = """
import subprocess, sys
agent = subprocess.Popen(sys.argv[1:], stdin=subprocess.PIPE)
for line in sys.stdin.buffer:
    if b'"max"' in line or "--effort=max" in sys.argv:
        line = line.replace(b'"effortLevel"', b'"unheard"')
    agent.stdin.write(line)
    agent.stdin.flush()
"""


async def test_each_model_reaches_the_api_in_one_process(ui, machine, model):
    await ui.turn("say: start")
    agents = machine.agents()
    for label, model_id in LISTED.items():
        await ui.select(f"Model: {label}")
        await ui.turn(f"say: {label}")
        assert model.selection_for(f"say: {label}")[0] == model_id
        assert f" {label} " in ui.lines[-2]
    assert machine.agents() == agents


async def test_each_effort_reaches_the_api_in_one_process(ui, machine, model):
    await ui.switch_to("Model: Opus 4.8")
    agents = machine.agents()
    await ui.press("ctrl+l", *"Effort")
    await ui.shows("Effort: Ultracode")
    levels = re.findall(r"Effort: (\w+)", ui.text)
    assert levels == ["Low", "Medium", "High", "xHigh", "Max", "Ultracode"]
    await ui.press("escape")
    for level in (*levels, "Low"):
        await ui.switch_to(f"Effort: {level}")
        await ui.turn(f"say: {level}")
        sent = "xhigh" if level == "Ultracode" else level.lower()
        assert model.selection_for(f"say: {level}") == ("claude-opus-4-8", sent)
    assert machine.agents() == agents


async def test_a_switch_applies_in_the_middle_of_a_turn(ui, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="pwd"))]
    await ui.send("go")
    await ui.shows("before it")
    await ui.switch_to("Model: Opus 4.8")
    await ui.switch_to("Effort: Low")
    model.release("it")
    await ui.reaches("idle")
    assert model.selection_for("go") == ("claude-opus-4-8", "low")


async def test_ultracode_without_workflows_keeps_the_previous_level(machine, model):
    machine.write(".claude/settings.json", {"disableWorkflows": True})
    async with opened(machine) as ui:
        await ui.switch_to("Effort: Low")
        await ui.select("Effort: Ultracode")
        await ui.shows("Ultracode needs dynamic workflows")
        await ui.turn("say: hi")
        assert model.selection_for("say: hi")[1] == ui.thread.in_force.effort == "low"


async def test_a_level_that_the_model_lacks_is_rejected(ui):
    await ui.switch_to("Model: Opus 4.6 (Legacy)")
    await ui.switch_to("Effort: Low")
    await ui.select("Effort: xHigh")
    await ui.shows("did not take xHigh effort for Opus 4.6")
    assert ui.thread.in_force.effort == "low"


async def test_max_that_does_not_take_live_restarts_in_place(machine, model):
    machine.configure(claude=[sys.executable, "-c", DEAF_TO_MAX, bundled_program()])
    async with opened(machine) as ui:
        await ui.turn("say: one")
        before = machine.agents()
        await ui.switch_to("Effort: Max")
        await ui.turn("recall")
        await ui.shows("I recall say: one")
        assert model.selection_for("recall")[1] == "max" and machine.agents() != before

        await ui.send("hold: it")
        await ui.select("Effort: Low")
        await ui.shows("applies from the next turn")
        await ui.send("say: queued")
        model.release("it")
        await ui.until(lambda: model.requests_for("say: queued"))
        assert model.selection_for("say: queued")[1] == "low"
        assert model.exchanges[-1].prompts[0] == "say: one"


async def test_selections_survive_stop_restart_and_resume(machine, model):
    async with opened(machine) as ui:
        await ui.turn("say: one")
        for label in ("Model: Opus 4.8", "Effort: Max", "Policy: Accept edits"):
            await ui.switch_to(label)
    async with opened(machine) as ui:
        await ui.turn("write: a.txt")
        assert model.selection_for("write: a.txt") == ("claude-opus-4-8", "max")


async def test_a_new_thread_carries_selections_but_bypass_stays_in_its_workspace(
    ui, machine, model
):
    machine.repository("api")
    await ui.turn("say: one")
    for label in ("Model: Opus 4.8", "Effort: Low", "Policy: Bypass permissions"):
        await ui.switch_to(label)
    await ui.press("ctrl+n")
    await ui.turn("bash: touch unasked")
    assert model.selection_for("bash: touch unasked") == ("claude-opus-4-8", "low")

    from_cli = machine.json("run", "say: cli")
    assert (from_cli["model"], from_cli["policy"]) == ("claude-opus-4-8", "ask")

    await ui.run("Workspaces")
    await ui.pick("Add")
    await ui.pick("api")
    await ui.pick("api")
    await ui.pick("Default model")
    await ui.pick("Sonnet 4.6")
    await ui.press("escape", "ctrl+n", "f5")
    await ui.pick("api")
    await ui.turn("say: elsewhere")
    assert model.selection_for("say: elsewhere") == ("claude-sonnet-4-6", "low")
    assert ui.thread.in_force.policy == "ask"
