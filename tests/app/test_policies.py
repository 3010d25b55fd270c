import os
import re

import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.agents import Codex
from tests.support.ui import opened


def default_mode(mode):
    return {"permissions": {"defaultMode": mode}}


async def test_the_five_policies_are_offered_in_order(ui):
    await ui.press("ctrl+l")
    await ui.shows("Policy: Bypass")
    assert re.findall(r"Policy: (\w+ \w+)", ui.text) == [
        *("Ask permissions", "Accept edits", "Plan mode", "Auto mode", "Bypass permissions")
    ]


async def test_accept_edits_approves_edits_and_still_asks_for_the_rest(machine):
    rules = {"allow": ["Bash(rm mine.txt)"], "ask": ["Edit(guarded.txt)"]}
    machine.write(".claude/settings.json", {"permissions": rules})
    async with opened(machine) as ui:
        await ui.switch_to("Policy: Accept edits")
        await ui.turn("write: a.txt")
        await ui.turn("write: mine.txt")
        await ui.turn("bash: rm mine.txt")
        assert [file.name for file in machine.project.glob("*.txt")] == ["a.txt"]
        for prompt in ("bash: rm a.txt", "write: guarded.txt", "write: ../outside.txt"):
            await ui.send(prompt)
            await ui.answer(3)
            await ui.reaches("idle")
        assert [file.name for file in machine.home.rglob("*.txt")] == ["a.txt"]


async def test_plan_mode_refuses_writes_other_than_the_plan(machine, model):
    machine.write(".claude/settings.json", {"permissions": {"allow": ["Edit", "Bash(mkdir *)"]}})
    async with opened(machine) as ui:
        await ui.switch_to("Policy: Plan mode")
        await ui.turn("write: a.txt")
        await ui.turn("bash: touch b.txt")
        await ui.send("bash: mkdir c.txt")
        await ui.answer(2, "Plan mode is read-only", "2  Deny")
        await ui.reaches("idle")
        assert not list(machine.project.glob("*.txt"))

        plan_file = re.search(r"/[^ ]+/plans/[\w-]+\.md", str(model.exchanges[-1].body))[0]
        model.scenes["plan"] = [
            tool("Write", file_path=plan_file, content="# Steps\n\n1. Mend the **roof**"),
            tool("ExitPlanMode"),
            tool("ExitPlanMode"),
            tool("Write", file_path=str(machine.project / "roof.txt"), content=""),
        ]
        await ui.send("plan")
        await ui.answer(4, "Approve this plan?", "1. Mend the roof")
        await ui.pick("think again")
        await ui.is_asked("Approve this plan?")
        assert ui.thread.in_force.policy == "plan" and model.heard("think again")
        await ui.answer(2)
        await ui.reaches("idle")
        assert (machine.project / "roof.txt").exists()
        assert ui.thread.chosen.policy == ui.thread.in_force.policy == "accept-edits"


async def test_a_switch_applies_in_the_middle_of_a_turn(ui, machine, model):
    model.scenes["go"] = [model.held("it", tool("Bash", command="touch made"))]
    await ui.send("go")
    await ui.shows("before it")
    await ui.switch_to("Policy: Bypass permissions")
    model.release("it")
    await ui.reaches("idle")
    assert (machine.project / "made").exists()


async def test_auto_mode_blocks_what_its_classifier_cannot_check_and_says_so(ui, machine):
    await ui.switch_to("Policy: Auto mode")
    await ui.turn("write: routine.txt")
    await ui.turn("bash: echo touch risky.txt | sh")
    await ui.shows("denied", "Auto mode could not check")
    assert [file.name for file in machine.project.glob("*.txt")] == ["routine.txt"]


async def test_a_rejected_switch_keeps_the_policy_and_says_why(ui):
    await ui.switch_to("Model: Haiku 4.5")
    await ui.switch_to("Policy: Accept edits")
    await ui.select("Policy: Auto mode")
    await ui.shows("refused Auto mode", "unavailable for this model")
    assert ui.thread.in_force.policy == ui.thread.chosen.policy == "accept-edits"


@pytest.mark.parametrize(
    ("user", "project", "local", "policy"),
    [
        ("plan", None, None, "plan"),
        ("plan", "acceptEdits", None, "accept-edits"),
        ("acceptEdits", "acceptEdits", "plan", "plan"),
        (None, "bypassPermissions", None, "ask"),
        (None, None, "bypassPermissions", "ask"),
        ("bypassPermissions", None, None, "bypass"),
    ],
)
async def test_the_default_policy_is_read_back_from_the_program(
    machine, user, project, local, policy
):
    names = (
        ".claude/settings.json",
        "shop/.claude/settings.json",
        "shop/.claude/settings.local.json",
    )
    modes = zip(names, (user, project, local), strict=True)
    files = [machine.write(name, default_mode(mode)) for name, mode in modes if mode]
    before = [file.read_bytes() for file in files]
    async with opened(machine) as ui:
        await ui.reaches("idle")
        assert ui.thread.in_force.policy == policy
        await ui.switch_to("Policy: Auto mode")
    assert [file.read_bytes() for file in files] == before


async def test_accept_edits_from_the_settings_also_asks_before_rm(machine):
    machine.write("shop/.claude/settings.json", default_mode("acceptEdits"))
    async with opened(machine) as ui:
        await ui.turn("write: a.txt")
        await ui.send("bash: rm a.txt")
        await ui.is_asked("rm a.txt")


@pytest.mark.skipif(os.geteuid() != 0, reason="only root is refused Bypass")
async def test_root_is_refused_bypass_and_can_still_work(machine):
    del os.environ["IS_SANDBOX"]
    machine.write(".claude/settings.json", default_mode("bypassPermissions"))
    async with opened(machine) as ui:
        await ui.turn("say: fine")
        await ui.select("Policy: Bypass")
        await ui.shows("does not allow this as root")
        assert ui.thread.in_force.policy == "ask"


async def test_switching_to_plan_mode_refuses_a_pending_write(ui, machine):
    await ui.send("write: a.txt")
    await ui.is_asked()
    await ui.switch_to("Policy: Plan mode")
    await ui.shows("denied", "◦ Idle")
    assert not (machine.project / "a.txt").exists()


async def test_leaving_bypass_during_a_codex_turn_offers_to_interrupt(machine):
    Codex(machine).set_up()
    async with opened(machine, agent="codex") as ui:
        await ui.switch_to("Policy: Bypass")
        await ui.send("hold: it")
        await ui.shows("before it")
        await ui.select("Policy: Ask")
        await ui.answer(2, "Interrupt to switch?", "2  Let the turn go on")
        assert (ui.thread.status, ui.thread.in_force.policy) == ("running", "bypass")

        await ui.select("Policy: Ask")
        await ui.answer(1, "1  Interrupt, and go on with Ask")
        await ui.shows("Interrupted.")
        await ui.until(lambda: ui.thread.in_force.policy == "ask")


async def test_the_thread_shows_who_pays_where_there_is_room(machine):
    Codex(machine).set_up()
    async with opened(machine, agent="codex", size=(80, 24)) as ui:
        await ui.turn("hi")
        account = await ui.until(lambda: ui.thread.account)
        await ui.until(lambda: account in ui.lines[-2])
        await ui.pilot.resize_terminal(50, 24)
        await ui.until(lambda: account not in ui.lines[-2] and "Ask permissions" in ui.lines[-2])
        await ui.press("ctrl+l")
        await ui.shows(f"paid by {account}")
