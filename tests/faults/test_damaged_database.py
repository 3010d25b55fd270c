import contextlib
import sqlite3

import pytest

from linkcode_tui.model.conversation.items import Message
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.store.database import Database
from tests.support.hosts import hosted
from tests.support.ui import opened

PAGE = 4096


@pytest.fixture
def file(machine, other):
    machine.paths.create()
    with contextlib.closing(Database(machine.paths.database)) as database:
        for name in ("first", "second"):
            filing = Filing(0, 4e9, title=name)
            thread = ThreadRecord(name, Agent("other"), Place(str(machine.project)), filing)
            said = [(name, at, f"{name} said {at}") for at in range(3)]
            items = {(name, at): Message(kind="user", text=text) for _, at, text in said}
            database.save([thread], items, searchable=said)
    return machine.paths.database


def sql(file, statement):
    with contextlib.closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


def overwrite(file, offset, data):
    with file.open("r+b") as opened_file:
        opened_file.seek(offset)
        opened_file.write(data)


def ruin_table(file, name):
    [[page]] = sql(file, f"SELECT rootpage FROM sqlite_master WHERE name = '{name}'")
    overwrite(file, (page - 1) * PAGE, b"\xee" * PAGE)


HARMS = {
    "header": lambda file: overwrite(file, 0, b"\0" * 16),
    "version": lambda file: overwrite(file, 60, b"\0" * 4),
    "negative version": lambda file: overwrite(file, 60, b"\xff" * 4),
    "schema": lambda file: overwrite(file, 100, b"\xee" * 1000),
    "threads": lambda file: ruin_table(file, "threads"),
    "cut short": lambda file: file.write_bytes(file.read_bytes()[: 3 * PAGE + 7]),
    "foreign": lambda file: (file.unlink(), sql(file, "CREATE TABLE recipes (name)")),
}


@pytest.mark.parametrize("harm", HARMS)
async def test_a_damaged_file_is_refused_and_left_as_it_is(machine, file, harm):
    HARMS[harm](file)
    before = file.read_bytes()
    with pytest.raises(LinkCodeError, match=r"linkcode.db is damaged.*move it aside"):
        async with hosted(machine):
            pass
    assert file.read_bytes() == before


def test_the_app_says_so_and_exits(machine, file, window):
    HARMS["header"](file)
    terminal = window()
    assert terminal.exit_status() == 1
    terminal.shows("linkcode: ", "damaged")


async def test_nothing_is_written_once_a_damaged_page_is_met(machine, file):
    ruin_table(file, "items")
    before = file.read_bytes()
    async with hosted(machine) as client:
        host = client.environment
        [data] = [check for check in await host.diagnose() if check.name == "Data"]
        assert not data.ok and "is damaged" in data.detail
        for attempt in (host.items("first", 0, 3), client.send("hello"), host.rename("first", "x")):
            with pytest.raises(LinkCodeError, match="is damaged"):
                await attempt
    assert file.read_bytes() == before


async def test_a_damaged_row_costs_only_itself_and_is_kept(machine, file):
    rows = "SELECT hex(data) FROM threads WHERE id = 'second' UNION ALL"
    rows += " SELECT hex(data) FROM items WHERE position < 2"
    sql(file, "UPDATE threads SET data = substr(data, 1, 40) WHERE id = 'second'")
    sql(file, "UPDATE items SET data = CAST(x'7bff' AS TEXT) WHERE position = 0")
    sql(file, "UPDATE items SET data = replace(data, 'text', 'next') WHERE position = 1")
    sql(file, "INSERT INTO workspaces VALUES ('/x', '{')")
    sql(file, "INSERT INTO tasks VALUES ('first', 'x', '{}')")
    sql(file, "INSERT INTO notes VALUES ('catalog', 'other', '{')")
    before = sql(file, rows)
    async with opened(machine) as ui:
        await ui.shows("This message is damaged", "first said 2", "Damaged thread")
        host = ui.app.window.local.environment
        assert await host.recent_prompts() == ["second said 2", "first said 2"]
        await ui.press("ctrl+k")
        await ui.pick("Damaged thread")
        await ui.shows("second said 2", "Its record in")
        await host.rename("second", "Renamed")
    assert machine.cli("search", "said").stdout.count("said 2") == 2
    assert sql(file, rows) == before
