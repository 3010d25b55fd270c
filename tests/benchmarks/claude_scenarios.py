"""The real Claude Code, with a scripted model, and its histories."""

import asyncio
import contextlib
import json
import os
import statistics
import threading
import uuid
from pathlib import Path
from unittest import mock

from linkcode_tui.demo.model_api import Reply, text, words_per_second
from tests.benchmarks.harness import ENTER, Site, ms, sized
from tests.benchmarks.scripted_agent import Author
from tests.benchmarks.stores import command
from tests.benchmarks.terminal import now
from tests.support.agents import Claude
from tests.support.machine import Machine

TURNS = 6
IMPORT_PICKER = "\x1b[24~"


async def _first_words_of_the_sdk(machine: Machine) -> list[float]:
    from claude_agent_sdk import ClaudeAgentOptions, ClaudeSDKClient, StreamEvent

    options = ClaudeAgentOptions(
        cwd=machine.project,
        include_partial_messages=True,
        system_prompt={"type": "preset", "preset": "claude_code"},
    )
    times = []
    async with ClaudeSDKClient(options) as client:
        for turn in range(TURNS):
            await asyncio.sleep(0.5 if turn else 1.5)  # as if typing
            sent, first = now(), None
            await client.query(f"turn {turn}")
            async for message in client.receive_response():
                if isinstance(message, StreamEvent) and "text" in message.event.get("delta", {}):
                    first = first or now()
            times.append(ms(first - sent))
    return times


def first_word(site: Site) -> None:
    """Claude Code, from Enter to the first visible word"""
    with contextlib.closing(Machine(site.home)) as machine:
        for turn in range(TURNS):
            words = text(f"REPLY{turn}X and a few more words")
            machine.model.scenes[f"turn {turn}"] = [Reply((words,), pause=words_per_second(50))]
        machine.cli("run", "say: so that neither pays for its very first start")
        with mock.patch.dict(os.environ, machine.variables, clear=True):
            alone = asyncio.run(_first_words_of_the_sdk(machine))
        site.env.update(machine.variables)
        with site.open([*site.plan.exe, "--agent=claude", str(machine.project)]) as run:
            run.wait_for("Ask permissions", run.term.started)
            ours = []
            for turn in range(TURNS):
                run.term.type(f"turn {turn}")
                ours.append(run.press(ENTER, f"REPLY{turn}X"))
    for name, turns in (("first_turn", slice(1)), ("later_turns", slice(1, None))):
        sdk, shown = statistics.median(alone[turns]), statistics.median(ours[turns])
        site.figures[f"{name},_SDK_alone_ms"] = sdk
        site.figures[f"{name},_added_ms"] = round(shown - sdk, 1)


def _transcript(site: Site) -> Path:
    """One that Claude Code wrote, of a turn with a command in it."""
    with contextlib.closing(Machine(site.home)) as machine:
        machine.write("shop/a.txt", Author(site.seed).prose() * 20)
        claude = Claude(machine)
        machine.model.scenes["work"] = [claude.run("cat a.txt"), text(Author(site.seed).prose())]
        claude.take_turn_outside("work")
    [transcript] = site.home.glob(".claude/projects/*/*.jsonl")
    return transcript


@sized(2_000, "histories")
def list_histories(site: Site, count: int) -> None:
    """Listing Claude Code's histories"""
    original = _transcript(site)
    for _ in range(count - 1):
        original.with_stem(str(uuid.uuid4())).hardlink_to(original)
    site.figures["import_--list_ms"] = ms(command(site, "import", "--list", "--agent=claude"))
    with site.open() as run:
        run.first_key()
        for name in ("import_picker_filled_ms", "filled_again_ms"):
            site.figures[name] = run.press(IMPORT_PICKER, "work  Claude Code")
            run.term.type("\x1b")


@sized(5, "MB")
def import_history(site: Site, megabytes: int) -> None:
    """Importing one history, while typing"""
    original = _transcript(site)
    rows = map(json.loads, original.read_text().splitlines())
    # Only what is said is repeated, which is the most work for each byte.
    said = [row for row in rows if row["type"] in ("user", "assistant")]
    with original.with_stem("large").open("w") as large:
        parent = None
        while large.tell() < megabytes * 1e6:
            for row in said:
                row = row | {"parentUuid": parent, "uuid": (parent := str(uuid.uuid4()))}
                large.write(json.dumps(row) + "\n")

    def bring_in() -> None:
        site.figures["import_s"] = round(command(site, "import", "large", "--agent=claude"), 2)

    with site.open() as run:
        run.warm_up()
        before = run.term.rss_mib()
        (importing := threading.Thread(target=bring_in)).start()
        run.echo(15)
        importing.join()
        site.figures["added_memory_mib"] = round(run.term.rss_mib() - before, 1)


SCENARIOS = first_word, list_histories, import_history
