"""Records this version's database for later ones to open: python -m tests.stored.record"""

import asyncio
import contextlib
import json
import os
import shutil
import sqlite3
import tempfile
from pathlib import Path

from linkcode_tui import __version__
from linkcode_tui.demo.model_api import tool
from tests.stored.reading import everything_on
from tests.support.agents import Claude
from tests.support.machine import Machine
from tests.support.repositories import commit_files
from tests.support.waiting import until

BYPASS = "--policy", "bypass"


def use_every_feature(machine):
    claude, model = Claude(machine), machine.model
    commit_files(machine, a_txt="one\n")
    task = tool("TaskCreate", subject="Plan it", description="All of it")
    model.scenes["work"] = [task, *claude.edit("a.txt", "one", "two"), claude.delegate("say: done")]
    first = machine.json("run", "think: café ☕", *BYPASS)["id"]
    for prompt in ("work", "/compact", "say: set aside"):
        machine.cli("run", prompt, "--thread", first)
    machine.cli("rewind", first, "4", "--yes")
    machine.cli("thread", "pin", first)
    machine.cli("thread", "link", first, "https://github.com/acme/shop/pull/3")

    asking = machine.json("run", "bash: echo three > a.txt", "--worktree", status=3)
    machine.cli("answer", asking["requests"][0]["id"], "always")
    machine.cli("wait", asking["id"])
    machine.cli("thread", "settle", machine.json("run", "fail: 400", status=1)["id"])
    machine.cli("thread", "close", machine.json("run", "say: closed")["id"])
    until(lambda: not machine.processes())


def main():
    target = Path(__file__).with_name(f"{__version__}.db")
    with tempfile.TemporaryDirectory() as home, contextlib.closing(Machine(Path(home))) as machine:
        os.environ["HOME"] = home
        use_every_feature(machine)
        with contextlib.closing(sqlite3.connect(machine.paths.database)) as database:
            database.execute("VACUUM")
        shutil.copy(machine.paths.database, target)
        contents = asyncio.run(everything_on(machine))
    target.with_suffix(".json").write_text(json.dumps(contents, indent=1) + "\n")


if __name__ == "__main__":
    main()
