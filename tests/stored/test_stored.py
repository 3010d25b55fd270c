"""Every version's database opens whole. The recorded files are never edited."""

import json
import shutil
from pathlib import Path

import pytest

from linkcode_tui import __version__
from tests.stored.reading import everything_on

RECORDED = sorted(Path(__file__).parent.glob("*.db"))


def without_new_fields(now, then):
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: without_new_fields(now.get(key), value) for key, value in then.items()}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(without_new_fields, now, then))
    return now


def test_this_version_is_recorded():
    assert __version__ in [file.stem for file in RECORDED]


@pytest.mark.parametrize("file", RECORDED, ids=lambda file: file.stem)
async def test_all_that_was_stored_is_there(machine, file):
    machine.paths.create()
    shutil.copy(file, machine.paths.database)
    then = json.loads(file.with_suffix(".json").read_text())
    assert without_new_fields(await everything_on(machine), then) == then
