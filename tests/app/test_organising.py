import contextlib
import re

import pytest

from tests.support.github import GitHub
from tests.support.machine import ACP_AGENT
from tests.support.ui import opened


def listed(ui):
    """The sidebar's headings and titles."""
    rows = (line[1:31] for line in ui.lines[3:])
    found = (
        re.match(r"[> ] [◦▪] (\w+)|[> ] ?(Pinned|Active|Settled \S+|shop|api) ", r) for r in rows
    )
    return [match[1] or match[2] for match in found if match]


async def lists(ui, words):
    await ui.until(lambda: " ".join(listed(ui)) == words)


def row_of(ui, title):
    return next(y for y, line in enumerate(ui.lines) if f" {title} " in line[:31])


@pytest.fixture
def three(machine):
    machine.configure('default_agent = "acp"', acp=ACP_AGENT)
    api = ["--dir", str(machine.repository("api"))]
    places = {"one": [], "two": api, "three": []}
    return {title: machine.json("run", title, *flags)["id"] for title, flags in places.items()}


async def test_pins_are_ordered_by_key_and_by_dragging_and_stay_so(three, machine):
    async with opened(machine) as ui:
        await lists(ui, "Active three two one")
        await ui.press("ctrl+t", "p", "j", "p", "j", "p")
        await lists(ui, "Pinned three two one")
        await ui.press("K", "K", "K", "J")
        await lists(ui, "Pinned three one two")
        start, end = (9, row_of(ui, "two")), (9, row_of(ui, "three"))
        await ui.drag(start, end)
        await lists(ui, "Pinned two three one")
        await ui.press("p")
    async with opened(machine) as ui:
        await lists(ui, "Pinned two three Active one")


async def test_settling_moves_on_but_never_pulls_a_row_from_under_the_cursor(three, machine):
    async with opened(machine) as ui:
        await ui.press("ctrl+t", "j", "s")
        await lists(ui, "Active three one Settled (1)")
        machine.cli("thread", "settle", three["one"])
        await lists(ui, "Active three Settled (2) one")
        assert ui.app.window.target.id == three["one"]
        await ui.press("k", "enter")
        await lists(ui, "Active three Settled (2) two one")
        await ui.pilot.click(offset=(9, row_of(ui, "two")), button=3)
        await ui.pick("Un-settle")
        await lists(ui, "Active three two Settled (1) one")


async def test_the_list_is_filtered_and_grouped(three, machine):
    machine.cli("thread", "settle", three["one"])
    async with opened(machine) as ui:
        await ui.press("ctrl+t", "g")
        await lists(ui, "api two shop three Settled (1)")
        await ui.press(*"/shop ONE")
        await lists(ui, "Settled (1) one")
        await ui.press("enter", "enter")
        await lists(ui, "api two shop three Settled (1) one")
        assert ui.thread.title == "one"


async def test_a_generated_title_replaces_the_provisional_one_but_not_the_users(ui, model):
    model.title = "A fine title"
    await ui.turn("say: hi")
    await ui.shows("◦ A fine title")
    model.title_gate.clear()
    await ui.run("Regenerate title")
    await ui.until(lambda: len(model.title_requests) == 2)
    await ui.press("ctrl+t", "m")
    await ui.shows("Regenerate title  A title is being generated.")
    await ui.pick("Rename")
    await ui.pick("Mine")
    await ui.shows("◦ Mine")
    model.title_gate.set()
    await ui.press("escape")
    await ui.turn("say: later")
    assert ui.thread.title == "Mine"


async def test_a_pull_request_is_linked_from_the_conversation_and_copied(machine):
    machine.configure("terminal_clipboard = true")
    with contextlib.closing(GitHub(machine)) as github:
        url = github.add(12, checks="FAILURE")
        async with opened(machine) as ui:
            await ui.turn(f"say: See {url}.")
            await ui.run("Copy thread reference")
            assert ui.app.clipboard == ui.thread.id
            await ui.press("shift+tab", "l")
            await ui.pick("Link to thread")
            await ui.shows("#12 open ✗ checks failing", "#12 open ✗ │")
            await ui.run("Copy thread reference")
            assert ui.app.clipboard == url
            await ui.pilot.click(offset=(40, 2), button=3)
            await ui.pick("Unlink from thread")
            await ui.until(lambda: "#12" not in ui.text)


async def test_a_missing_login_is_told_once(machine):
    with contextlib.closing(GitHub(machine, ["code.example"])):
        thread = machine.json("run", "say: hi")["id"]
        machine.cli("thread", "link", thread, "https://github.com/acme/shop/pull/1")
        async with opened(machine) as ui:
            await ui.shows("gh is not signed in to github.com", "#1")
            await ui.until(lambda: not ui.app.window.local.overview.announcement)
        async with opened(machine) as ui:
            await ui.turn("say: more")
            assert "not signed in" not in ui.text


async def test_the_palette_and_find_open_at_the_message(ui):
    await ui.turn("say: the Café needle")
    await ui.turn("say: " + "filler\n\n" * 40)
    await ui.press("ctrl+n", "ctrl+k", *"cafe nee")
    await ui.shows("> the Café needle")
    await ui.press("enter")
    await ui.shows("┃the Café needle")
    await ui.press("G", "ctrl+f", *"say: the", "enter")
    await ui.shows("┃▌ say: the Café needle")


async def test_files_are_searched_previewed_and_mentioned(ui, machine):
    machine.write("shop/src/orders.py", "total = [b]1\n")
    await ui.press(*"see", "ctrl+p", *"ordpy")
    await ui.shows("> src/orders.py", "total = [b]1")
    await ui.press("enter")
    await ui.pick("Mention")
    assert ui.draft == "see @src/orders.py "


async def test_export_writes_markdown_and_overwrites_nothing(ui, machine):
    await ui.turn("say: hi")
    for outcome in ("Wrote ~/shop/say-hi.md", "File exists"):
        await ui.run("Export")
        await ui.pick("")
        await ui.shows(outcome)
    written = (machine.project / "say-hi.md").read_text()
    assert written == "# say: hi\n\n## You\n\nsay: hi\n\n## Agent\n\nhi\n"


async def test_a_key_is_rebound_by_pressing_it_and_reset(ui, machine):
    await ui.run("Keybindings")
    await ui.pick("Help")
    await ui.pick("Change")
    await ui.press("ctrl+n")
    await ui.answer(1, "^n is in use", "New task here")
    await ui.until(lambda: ui.app.window.settings.keys == {"thread.new": "", "app.help": "ctrl+n"})
    await ui.shows("Settings → Keybindings")
    await ui.press("escape", "ctrl+n")
    await ui.shows("In the composer")

    machine.configure('[keys]\n"app.help" = "ctrl+t"')
    await ui.until(lambda: len(ui.app.window.settings.keys) == 1)
    await ui.press("escape")
    await ui.run("Keybindings")
    await ui.type("help")
    await ui.shows("conflicts with Go to the threads")
    await ui.press("enter")
    await ui.pick("Reset")
    await ui.until(lambda: not ui.app.window.settings.keys)
