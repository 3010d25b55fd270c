import time

import pytest

from linkcode_tui.host.services import Services
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.thread.record import Agent, Filing, Place, ThreadRecord
from tests.support.hosts import hosted


@pytest.fixture
async def client(machine, other):
    async with hosted(machine) as client:
        yield client


async def snooze_then_run(machine, client, prompt):
    """The prompt is queued first, so that only its turn can wake the thread."""
    thread = await client.send("drip go")
    await client.until(thread, lambda it: it.in_turn)
    await client.send(prompt, thread)
    await client.environment.snooze(thread.id, time.time() + 3_600)
    assert await client.environment.listing(False) == []
    (machine.project / "go").touch()
    return await client.until(thread, lambda it: it.requests or not (it.at_work or it.queue))


async def test_it_keeps_working_and_a_message_wakes_it(machine, client):
    thread = await snooze_then_run(machine, client, 'say "done"')
    assert thread.snoozed_until and (await client.texts(thread))[-1] == "done"
    assert (await client.turn('say "more"', thread)).snoozed_until is None


async def test_a_failure_wakes_it(machine, client):
    thread = await snooze_then_run(machine, client, "crash")
    assert thread.error and thread.snoozed_until is None


async def test_a_request_wakes_it_and_prevents_another_snooze(machine, client):
    thread = await snooze_then_run(machine, client, 'ask ["make"]')
    assert thread.requests and thread.snoozed_until is None
    with pytest.raises(LinkCodeError, match="waiting for an answer"):
        await client.environment.snooze(thread.id, time.time() + 60)


async def test_it_wakes_at_its_time_as_unread(client):
    thread = await client.turn('say "done"')
    await client.environment.mark_read(thread.id, 2)
    await client.environment.snooze(thread.id, time.time() + 1)
    assert (await client.until(thread, lambda it: it.snoozed_until is None)).unread


async def test_one_that_came_due_with_no_host_wakes_and_does_not_settle(machine):
    machine.configure()
    services = Services(machine.paths, "tag", "")
    for name, filing in (("old", Filing(0, 0)), ("snoozed", Filing(0, 0).snoozed(1))):
        services.store.database.save([ThreadRecord(name, Agent("a"), Place("/"), filing)], {})
    await services.shut_down()
    async with hosted(machine) as client:
        assert [thread.id for thread in await client.environment.listing(False)] == ["snoozed"]
