"""Every command, amid seeded keys, clicks and resizes. FUZZ_SEEDS=100 tries more."""

import asyncio
import json
import logging
import os
import random
import shutil
import subprocess
import sys
import tempfile

import pytest
from textual import events
from textual.geometry import Size

from linkcode_tui.host.server.lock import socket_folder
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.ui.commands.registry import COMMANDS, run_command
from tests.faults.fence import fenced
from tests.support.repositories import commit_files
from tests.support.ui import opened

# None of these is a path, or does anything in a shell.
TEXTS = (
    "word",
    "修复 👩‍💻",
    "'[/dim] [b'",
    "work",
    "many 9",
    'ask ["one", "two"]',
    "a\n\nb",
    "\x1b[2J",
    " ",
)
MOVES = ("up", "down", "down", "enter", "enter", "enter", "escape", "tab", "1", "2", "backspace")
MOVES += ("pageup", "pagedown", "home", "end", "left", "right", "space", "delete")
MOUSE = (events.MouseScrollUp, events.MouseScrollDown, events.MouseMove)


@pytest.fixture
def fence(machine, other, monkeypatch):
    (programs := machine.home / "bin").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    os.environ.update(PATH=str(programs), SHELL=shutil.which("true"))
    monkeypatch.setattr(tempfile, "tempdir", str(machine.home))
    monkeypatch.chdir(machine.project)
    machine.paths.create()
    folders = [machine.home, socket_folder(machine.paths)]
    return fenced(folders, {"git", "sh", os.path.basename(sys.executable)})


def keep_the_terminal():
    raise LinkCodeError("There is no terminal to lend.")


async def act(ui, rng):
    app, dice = ui.app, rng.random()
    place = rng.randrange(app.size.width), rng.randrange(app.size.height)

    def mouse(kind, at):
        return app.on_event(kind(None, *at, 0, 0, 1, False, False, False))

    if dice < 0.08:
        size = rng.choice([Size(20, 5), Size(rng.randint(20, 130), rng.randint(5, 40))])
        app._driver._size = size
        app.post_message(events.Resize(size, size))
    elif dice < 0.2:
        await mouse(events.MouseDown, place)
        end = rng.choice([place, place, (place[0], rng.randrange(app.size.height))])
        await mouse(events.MouseMove, end)
        await mouse(events.MouseUp, end)
    elif dice < 0.25:
        await mouse(rng.choice(MOUSE), place)
    elif dice < 0.4:
        await ui.paste(rng.choice(TEXTS))
    elif dice < 0.5 and not ui.has_dialog:
        await ui.press(rng.choice([key for it in COMMANDS.values() for key in it.keys]))
    else:
        await ui.press(rng.choice(MOVES))
    await asyncio.sleep(0)
    await ui.until(lambda: ui.lines)  # a screen that has just opened has none yet
    assert app._exception is None


@pytest.mark.parametrize("seed", range(int(os.environ.get("FUZZ_SEEDS", "2"))))
async def test_random_input_never_crashes_the_app(machine, fence, seed, caplog, monkeypatch):
    rng = random.Random(seed)
    commit_files(machine, a_py="word = 1\n", b_txt="old\n")
    with fence:
        async with opened(machine, size=(100, 24)) as ui:
            await ui.turn("work")
            await ui.turn("shell echo 修复 >> a.py; echo new > c.txt")
            await ui.turn("say " + json.dumps("| a |\n|-|\n| 1 |\n\n- x\n  ```py\n  y\n  ```"))
            with monkeypatch.context() as patch:
                patch.setattr(ui.app, "suspend", keep_the_terminal)
                patch.setattr(ui.app, "exit", lambda *_: None)
                for command in rng.sample(list(COMMANDS.values()), len(COMMANDS)):
                    for _ in range(9):
                        if ui.has_dialog:
                            await ui.press("escape")
                    run_command(ui.context, command)
                    await ui.press()
                    for _ in range(rng.randrange(8 if ui.has_dialog else 3)):
                        await act(ui, rng)
            assert ui.app.is_running
    assert not [record for record in caplog.records if record.levelno >= logging.ERROR]


def test_the_fence_holds(tmp_path):
    (inside := tmp_path / "inside").mkdir()
    with fenced([inside], {"true"}):
        (inside / "file").write_text("")
        subprocess.run(["true"], cwd=inside, check=True)
        for attempt in (
            lambda: (inside / "../file").write_text(""),
            lambda: subprocess.run(["true"], cwd=tmp_path),
            lambda: subprocess.run(["false"], cwd=inside),
        ):
            with pytest.raises(PermissionError):
                attempt()
