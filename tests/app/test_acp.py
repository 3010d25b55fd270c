import pytest

from linkcode_tui.demo.model_api import tool
from tests.support.agents import OpenCode
from tests.support.machine import ACP_AGENT
from tests.support.ui import opened


@pytest.fixture
async def ui(machine):
    machine.configure(other=ACP_AGENT, forgetful=[*ACP_AGENT, "--forgetful"])
    async with opened(machine, agent="other") as ui:
        yield ui


async def test_a_real_acp_agent_streams_asks_cancels_switches_and_resumes(machine, model):
    OpenCode(machine).set_up(permission={"edit": "ask"})
    machine.configure(real=["opencode", "acp"])
    file = machine.write("shop/a.txt", "old\n")
    change = {"filePath": str(file), "oldString": "old", "newString": "new"}
    model.scenes["edit it"] = [tool("read", filePath=str(file)), tool("edit", **change)]

    async with opened(machine, agent="real") as ui:
        await ui.send("edit it")
        await ui.answer(1, "1 - old", "1 + new")
        await ui.shows("✓ Edit", "finished", "◦ Idle")
        assert file.read_text() == "new\n"

        await ui.send("hold: it")
        await ui.shows("before it")
        await ui.press("escape", "escape")
        await ui.shows("Interrupted.")
        await ui.select("Model: two")
        await ui.until(lambda: ui.thread.in_force.model == "scripted/two")
        await ui.run("Stop thread")
        await ui.reaches("stopped")
        await ui.turn("recall")
        await ui.shows("I recall edit it / hold: it")
        assert model.selection_for("recall")[0] == "two"
        [entry] = machine.json("import", "--list", "--agent", "real")
        assert entry["thread_id"] == ui.thread.id


async def test_thoughts_plans_diffs_and_calls_left_open(ui):
    await ui.turn("work")
    await ui.shows(
        "Thinking: pondering", "▸ Mend it", "1 + x = 2", "▪ Run   make test", "cancelled"
    )


async def test_always_allow_is_ours_so_the_agent_hears_only_once(ui):
    await ui.send('ask ["alembic upgrade head", "alembic upgrade head", "alembic downgrade"]')
    await ui.answer(2, '"alembic upgrade head"')
    await ui.answer(3, "alembic downgrade")
    await ui.shows("outcomes: allow_once allow_once reject_once")


async def test_interrupting_answers_pending_requests_as_cancelled(ui):
    await ui.send('ask ["make"]')
    await ui.is_asked()
    await ui.press("escape")
    await ui.run("Interrupt")
    await ui.shows("outcomes: cancelled", "◦ Idle")


async def test_modes_and_models_switch_and_survive_a_load_that_replays(ui):
    await ui.reaches("idle")
    await ui.switch_to("Policy: Reckless")
    await ui.switch_to("Model: Large")
    await ui.turn('say "first"')
    assert ui.thread.in_force.policy == "bypass"
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.turn("state")
    await ui.shows("yolo large")
    assert "replay" not in ui.text


async def test_send_now_says_why_it_is_unavailable(ui, machine):
    await ui.send(f"drip {machine.home / 'enough'}")
    await ui.send('say "next"')
    await ui.press("f3")
    await ui.shows("other takes no messages during a turn.")


async def test_unknown_and_malformed_messages_are_skipped_with_a_notice(ui, machine):
    machine.expects_tracebacks = True
    await ui.turn("garbage")
    await ui.shows("unknown kind of update (from_the_future)", "a malformed update", "still here")


@pytest.mark.parametrize(
    ("prompt", "told"), [("crash", "exited with status 1: out of cheese"), ("flood", "over 64 MB")]
)
async def test_an_agent_that_dies_or_floods_is_reported_and_resumes(ui, prompt, told):
    await ui.send(prompt)
    await ui.shows(told, "Stopped")
    await ui.turn('say "back"')


async def test_an_agent_that_cannot_load_says_so(ui):
    await ui.press("f4")
    await ui.pick("forgetful")
    await ui.turn('say "first"')
    await ui.run("Stop thread")
    await ui.reaches("stopped")
    await ui.run("Resume")
    await ui.shows("forgetful cannot resume a conversation.")


async def test_a_closed_thread_comes_back_though_the_agent_cannot_list_it(ui, machine):
    await ui.turn('say "first"')
    machine.cli("thread", "close", ui.thread.id)
    await ui.until(lambda: ui.thread.is_draft)
    await ui.press("f12")
    await ui.shows('> say "first"')
    await ui.press("enter")
    await ui.shows("│ a replay of what is already stored")
    await ui.turn("state")
    await ui.run("Fork")
    await ui.shows("other cannot copy a conversation.")
