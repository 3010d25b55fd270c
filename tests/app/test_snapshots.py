"""Layout at both sizes. The README's screenshots are copies of these."""

import pytest

from linkcode_tui.demo import story
from linkcode_tui.demo.model_api import Reply
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.ui.app import LinkCodeApp
from linkcode_tui.ui.launch import Launch
from tests.support.repositories import commit_files
from tests.support.ui import Ui, end_host


async def first_run(ui):
    await ui.shows("Ask permissions")


async def permission(ui):
    await ui.turn(story.TOUR)
    await ui.press("ctrl+n")
    await ui.send(story.RELEASE)
    await ui.is_asked()
    await ui.press("escape", "ctrl+n")
    await ui.send(story.LOGIN)
    await ui.is_asked("Make this edit?", "context")
    await ui.until(lambda: ui.thread.standing)


async def conversation(ui):
    await permission(ui)
    await ui.answer(1)
    await ui.answer(1, "sh check.sh")
    await ui.until(lambda: "Idle" in ui.text and not ui.thread.unread)
    await ui.shows("1 file changed")
    await ui.type("Also cover logout")


async def threads_in_light(ui):
    await conversation(ui)
    await ui.run("Switch between")
    await ui.until(lambda: ui.app.theme == "light")
    await ui.press("ctrl+t", "j")


async def review(ui):
    await ui.send(story.LOGIN)
    await ui.answer(1, "Make this edit?")
    await ui.answer(1, "sh check.sh")
    await ui.shows("Idle", "1 file changed")
    await ui.press("ctrl+r", "n", "j", "j", "c", *"Cover //example.com in a test", "enter")
    await ui.shows("Send 1 comment")


async def palette(ui):
    await first_run(ui)
    await ui.press("ctrl+k")


async def selection(ui):
    await first_run(ui)
    await ui.press("ctrl+l")


async def settings(ui):
    await first_run(ui)
    await ui.run("Settings")
    await ui.pick("General")


async def key_help(ui):
    await first_run(ui)
    await ui.press("f1")


SCENES = (
    first_run,
    conversation,
    permission,
    threads_in_light,
    review,
    palette,
    selection,
    settings,
    key_help,
)


@pytest.mark.parametrize("size", [(120, 32), (80, 24)], ids=["120x32", "80x24"])
@pytest.mark.parametrize("scene", SCENES, ids=lambda scene: scene.__name__)
def test_screen(snap_compare, machine, monkeypatch, scene, size):
    monkeypatch.setattr("socket.gethostname", lambda: "devbox")
    monkeypatch.setattr("getpass.getuser", lambda: "me")
    for name, content in story.FILES.items():
        machine.write(f"shop/{name}", content)
    commit_files(machine)
    for prompt in (story.TOUR, story.RELEASE, story.LOGIN):
        machine.model.scenes[prompt] = list(map(Reply, story.scene(prompt, machine.project)))
    local = LocalMachine(machine.paths)

    async def play(pilot):
        ui = Ui(pilot)
        await ui.is_ready()
        await scene(ui)

    try:
        app = LinkCodeApp(Launch(local, str(machine.project)))
        assert snap_compare(app, terminal_size=size, run_before=play)
    finally:
        end_host(local)
