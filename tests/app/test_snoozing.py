import time

from tests.app.test_organising import three  # noqa: F401  (a fixture)
from tests.support.ui import opened


def sidebar(ui):
    return " ".join(" ".join(line[1:31] for line in ui.lines[2:-2]).split())


async def test_a_snoozed_thread_is_folded_away_until_it_is_woken(three, machine):  # noqa: F811
    async with opened(machine) as ui:
        await ui.press("ctrl+t", "j", "z")
        await ui.pick("soon")
        await ui.shows("“soon” is not a time", "such as 20m")
        await ui.press(*["backspace"] * 4)
        await ui.pick("45m")
        await ui.until(lambda: "Snoozed (1) to " in sidebar(ui) and " two " not in sidebar(ui))
        until = ui.app.window.local.threads[three["two"]].snoozed_until
        assert 44 * 60 < until - time.time() <= 45 * 60
        assert time.strftime("%H:%M", time.localtime(until)) in sidebar(ui)
        assert ui.app.window.target.id == three["one"]

        await ui.press("j", "enter", "j")
        await ui.until(lambda: " two to " in sidebar(ui))
        await ui.press("m")
        await ui.pick("Wake")
        await ui.until(lambda: "Snoozed" not in sidebar(ui) and " two " in sidebar(ui))


async def test_it_comes_back_by_itself_and_keeps_its_pin(three, machine):  # noqa: F811
    async with opened(machine) as ui:
        await ui.press("ctrl+t", "p", "escape")
        await ui.until(lambda: "Pinned" in sidebar(ui))
        await ui.run("Snooze")
        await ui.pick("3s")
        await ui.until(lambda: "Snoozed (1)" in sidebar(ui) and "Pinned" not in sidebar(ui))
        await ui.until(lambda: "Snoozed" not in sidebar(ui) and "Pinned" in sidebar(ui))
