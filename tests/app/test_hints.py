"""The borders, the footer and the prompts say only what is true."""

from linkcode_tui.demo.model_api import tool
from tests.support.ui import opened


async def test_the_cost_is_never_shown_without_who_pays(ui):
    await ui.turn("say: hi")
    account = await ui.until(lambda: ui.thread.usage.cost_usd and ui.thread.account)
    seen = []
    for width in (180, *range(99, 60, -5)):
        await ui.pilot.resize_terminal(width, 24)
        border = await ui.until(lambda w=width: len(line := ui.lines[-2]) == w and line)
        seen.append((account in border, "$" in border))
        assert "Ask permissions" in border
    assert {(True, True), (True, False)} <= set(seen) and (False, True) not in seen


async def test_only_what_an_interrupt_would_end_is_offered_for_it(ui, model):
    model.scenes["job"] = [tool("Bash", command="sleep 1017", run_in_background=True)]
    await ui.send("job")
    await ui.shows("Idle, 1 background task")
    assert "Interrupt" not in ui.lines[-1]
    await ui.press("escape", "escape")
    await ui.shows("Only background tasks run")
    await ui.press("shift+tab", "r")
    await ui.shows("Stop them under Agents first")
    await ui.press("escape", *"!sleep 1018", "enter")
    await ui.until(lambda: "esc esc Interrupt" in ui.lines[-1])
    await ui.press("escape", "escape")
    await ui.until(lambda: "cancelled" in ui.text and "Interrupt" not in ui.lines[-1])


async def test_a_prompt_names_the_directory_that_the_command_would_run_in(machine, model):
    machine.write("shop/src/a.txt", "")
    model.scenes["go"] = [tool("Bash", command="cd src"), tool("Bash", command="rm a.txt")]
    async with opened(machine) as ui:
        await ui.send("go")
        await ui.is_asked("rm a.txt", "in ~/shop/src")
