"""No start or send fails in silence or waits for ever, and nothing large holds the host up."""

import asyncio
import base64
import contextlib
import gc
import uuid
import weakref

import pytest

from linkcode_tui.host import sessions
from linkcode_tui.host.server.local import LocalMachine
from linkcode_tui.host.services import Services
from linkcode_tui.host.thread import lifecycle
from linkcode_tui.model.approvals.requests import Request
from linkcode_tui.model.conversation.items import Message
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from linkcode_tui.store import database as storage
from linkcode_tui.store.search import PIECE_CHARACTERS, pieces_of
from tests.support.hosts import hosted

FAULTS = [("set-mode-is-nonsense", "has no attribute"), ("set-mode-hangs", "did not answer")]


@pytest.fixture
async def client(machine, other):
    async with hosted(machine) as client:
        yield client


def record(name):
    return ThreadRecord(name, Agent("other"), Place("/"), Filing(0, 4e9))


@pytest.mark.parametrize(("fault", "told"), FAULTS)
async def test_a_resume_that_goes_wrong_ends_in_the_thread(
    machine, client, monkeypatch, fault, told
):
    machine.expects_tracebacks = True
    thread = await client.turn('say "first"')
    await client.environment.select(thread.id, "policy", "bypass")
    await client.environment.stop(thread.id)
    (machine.project / fault).touch()
    with monkeypatch.context() as patched:
        patched.setattr(lifecycle, "ANSWER_SECONDS", 2 if "hangs" in fault else 60)
        thread = await client.turn('say "second"', thread)
    assert thread.status == "stopped" and told in thread.error
    assert (await client.items(thread))[-1].kind == "error"
    (machine.project / fault).unlink()
    await client.environment.send_now(thread.id, thread.queue[0].id)
    await client.until(thread, lambda it: not it.at_work)
    assert (await client.texts(thread))[-1] == "second"


@pytest.mark.parametrize(("fault", "told"), FAULTS)
async def test_a_live_switch_that_goes_wrong_blocks_no_later_send(
    machine, client, monkeypatch, fault, told
):
    machine.expects_tracebacks = True
    thread = await client.turn('say "first"')
    (machine.project / fault).touch()
    with monkeypatch.context() as patched, pytest.raises(LinkCodeError, match=told):
        patched.setattr(lifecycle, "ANSWER_SECONDS", 0.1 if "hangs" in fault else 60)
        await client.environment.select(thread.id, "policy", "bypass")
    thread = await client.until(thread, lambda it: it.status == "stopped")
    assert told in thread.error and thread.chosen.policy != "bypass"
    assert (await client.texts(await client.turn("state", thread)))[-1].startswith("default")


async def test_a_switch_that_waits_for_the_turn_does_not_cut_it_off(machine, client, monkeypatch):
    thread = await client.send("drip go")
    await client.until(thread, lambda it: it.in_turn)
    with monkeypatch.context() as patched:
        patched.setattr(lifecycle, "ANSWER_SECONDS", 0.1)
        await client.environment.select(thread.id, "model", "large")
    (machine.project / "go").touch()
    thread = await client.until(thread, lambda it: not it.at_work)
    assert not thread.error and not thread.interrupted
    assert (await client.texts(await client.turn("state", thread)))[-1].startswith("default large")


async def test_the_next_host_finishes_the_indexing_that_a_kill_cut_short(machine):
    machine.configure()
    killed = Services(machine.paths, "tag", "")
    conversation = killed.sessions.add(record("t")).state.conversation
    conversation.put(Message(kind="assistant", text="word " * 100_000 + "finale"))
    conversation.save_and_forget()
    killed.store._timer.cancel()
    killed.store.database.close()
    killed.launcher.close()
    async with hosted(machine) as client:
        assert len(await client.environment.search("finale", 10)) == 1


async def test_closing_waits_for_a_fork_that_is_copying_the_thread(machine):
    machine.configure()
    services = Services(machine.paths, "tag", "")
    session = services.sessions.add(record("t"))
    async with session.in_order:
        closing = asyncio.create_task(services.sessions.close("t"))
        await asyncio.wait([closing], timeout=0.1)
        assert "t" in services.store.records
    await closing
    assert "t" not in services.store.records
    await services.shut_down()


async def test_an_agent_that_awaits_an_answer_between_turns_is_not_idle(machine):
    machine.configure()
    services = Services(machine.paths, "tag", "")
    session = services.sessions.add(record("t"))
    assert not session.turns.has_background_work
    session.state.show_requests((Request(title="Run?", summary="make"),))
    assert session.turns.has_background_work
    await services.shut_down()


async def test_the_longest_messages_can_be_read_by_a_second_window(machine, client):
    thread, text = await client.send("hang"), "漢" * 3_900_000
    await client.until(thread, lambda it: it.in_turn)
    for _ in range(3):
        await client.send(text, thread)
    second = await LocalMachine(machine.paths).connect(window=True)
    try:
        [seen] = (await second.environment.changes()).threads
        assert [message.is_cut for message in seen.queue] == [True] * 3
        assert await second.environment.queued_text(thread.id, seen.queue[2].id) == text
    finally:
        await second.close()


async def test_a_long_reply_is_one_hit_wherever_it_matches(client):
    thread = await client.turn("long 180000")
    [hit] = await client.environment.search("word finale", 10)
    assert (hit.thread_id, hit.index) == (thread.id, 1)
    assert len(await client.environment.search("word word", 10)) == 1


def test_no_phrase_falls_between_two_pieces_of_the_index():
    text = "".join(f"{number:08} " for number in range(12_000))
    pieces = [piece for _, _, piece in pieces_of("t", 0, text)]
    assert max(map(len, pieces)) < 2 * PIECE_CHARACTERS
    for start in range(0, len(text), 97):
        assert any(text[start : start + 200] in piece for piece in pieces)


def test_forking_and_closing_write_a_slice_at_a_time(tmp_path):
    items = {("big", at): Message(kind="user", text=f"said {at}") for at in range(3_000)}
    with contextlib.closing(storage.Database(tmp_path / "db")) as database:
        database.save([record("big")], items, searchable=[("big", 7, "said 7")])
        sizes = [database.item_count("fork") for _ in database.copying("big", "fork")]
        assert sizes[:2] == [500, 1_000] and sizes[-1] == 3_000
        database.close_thread("big")
        sizes = [database.item_count("big") for _ in database.purging()]
        assert len(sizes) > 5 and sizes[-1] == 0
        # The fork never got its row, as when a host is killed while it copies.
        database.forget_unfinished_forks()
        list(database.purging())
        assert database.item_count("fork") == 0


async def test_sessions_that_nothing_uses_are_freed(machine):
    machine.configure()
    services = Services(machine.paths, "tag", "")
    opened = [weakref.ref(services.sessions.add(record(f"t{it}"))) for it in range(100)]
    gc.collect()
    assert sum(session() is not None for session in opened) == sessions.RECENT_SESSIONS
    await services.shut_down()


async def test_the_images_of_a_withdrawn_message_are_deleted(machine, client):
    thread, message_id = await client.send("hang"), uuid.uuid4().hex
    await client.until(thread, lambda it: it.in_turn)
    image = await client.environment.upload_image(base64.b64encode(b"\x89PNG\r\n\x1a\n").decode())
    await client.environment.send(thread.id, message_id, "look", [image])
    assert list(machine.paths.uploads.iterdir())
    await client.environment.withdraw(thread.id, message_id)
    assert not list(machine.paths.uploads.iterdir())


async def test_a_message_and_the_end_of_its_turn_wait_for_the_disk(client, monkeypatch):
    synced, save = [], storage.Database.save

    def traced(database, threads, *rest, **options):
        statements = []
        database._connection.set_trace_callback(statements.append)
        save(database, threads, *rest, **options)
        if any("synchronous" in it and "FULL" in it for it in statements):
            synced.extend((bool(it.queue.messages), it.turns.unread) for it in threads)

    monkeypatch.setattr(storage.Database, "save", traced)
    await client.turn('say "kept"')
    assert synced == [(True, False), (False, True)]
