"""Starting a terminal client against a scripted agent, and timing what a user does to it.

Each run starts the client afresh at 160x48, with a scratch home and an empty project.
"""

from __future__ import annotations

import contextlib
import itertools
import json
import math
import os
import random
import shlex
import shutil
import statistics
import string
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tests.benchmarks.scripted_agent import marker
from tests.benchmarks.terminal import Size, Terminal, now

SIZE, NARROW = Size(160, 48), Size(100, 48)
AGENT = [sys.executable, str(Path(__file__).resolve().with_name("scripted_agent.py"))]
PROBE = "ж"  # a letter that no client or script shows by itself
ENTER, BACKSPACE, PAGE_UP = "\r", "\x7f", "\x1b[5~"

Figures = dict[str, float]


@dataclass(frozen=True)
class Profile:
    """How to start one client."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # relative to the scratch home
    ready: str = " "  # typing starts once this has been written
    leave_composer: str = ""  # keys after which PageUp scrolls the conversation


def linkcode(exe: list[str], home: Path, project: Path) -> Profile:
    return Profile(
        command=[*exe, "--agent", "scripted", str(project)],
        env={"LINKCODE_HOME": str(home / "linkcode")},
        files={"linkcode/config.toml": f"[agents.scripted]\ncommand = {json.dumps(AGENT)}\n"},
    )


def toad(exe: list[str], home: Path, project: Path) -> Profile:
    # The version check has no setting, so start Toad from its own Python with the check stubbed.
    python = Path(shutil.which(exe[0]) or exe[0]).resolve().with_name("python")
    start = "import toad.cli as c; c.ToadApp.run_version_check = lambda self: None; c.main()"
    settings = {"statistics": {"allow_collect": False}, "notifications": {"system": "never"}}
    return Profile(
        command=[str(python), "-c", start, "acp", shlex.join(AGENT), str(project)],
        files={".config/toad/toad.json": json.dumps(settings)},
        ready="How can I help",
        leave_composer="\x1b[Z",
    )


PROFILES: dict[str, Callable[[list[str], Path, Path], Profile]] = {
    "linkcode": linkcode,
    "toad": toad,
}


@dataclass(frozen=True)
class Plan:
    """What was asked for on the command line."""

    client: str
    exe: list[str]
    cap_s: float


class Capped(Exception):
    """The run used up its time."""


def ms(seconds: float) -> float:
    return round(seconds * 1000, 1)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


class Run:
    """One start of a client, the things a user does to it, and the figures so far."""

    def __init__(self, term: Terminal, profile: Profile, plan: Plan, seed: int) -> None:
        self.term, self.profile, self.plan = term, profile, plan
        self.rng = random.Random(seed)
        self.deadline = term.started + plan.cap_s
        self.cpu_at_send = 0.0
        self.figures: Figures = {}

    def wait_for(self, text: str, since: float) -> None:
        written = self.term.wait_for(text, since, self.deadline - now())
        if not written and self.term.shown_at(text, since) is None:
            raise Capped(f"waiting for {text!r}")

    def shown_at(self, text: str, since: float) -> float:
        while (at := self.term.shown_at(text, since)) is None:
            if now() > self.deadline:
                raise Capped(f"waiting for {text!r} on screen")
            time.sleep(0.05)
        return at

    def settle(self) -> None:
        if not self.term.wait_idle(self.deadline - now()):
            raise Capped("waiting for the client to go idle")

    def first_key(self) -> float:
        """Press a key until it is echoed, erase it, and return the time since launch."""
        term, presses = self.term, 0
        self.wait_for(self.profile.ready, term.started)
        while not presses or not term.wait_for(PROBE, term.started, 0.025):
            if now() > self.deadline:
                raise Capped("waiting for the first echo")
            term.type(PROBE)
            presses += 1
        self.figures["launch_cpu_s"] = round(term.cpu_seconds(), 2)
        elapsed = self.shown_at(PROBE, term.started) - term.started
        term.type(BACKSPACE * presses)
        return elapsed

    def warm_up(self) -> None:
        """Get past launch and one short turn, so that the agent is connected."""
        self.first_key()
        self.figures.clear()
        self.settle()
        self.wait_for(*self.send("stream 5 0"))
        self.settle()

    def send(self, prompt: str) -> tuple[str, float]:
        """Submit a prompt. Return its end marker and the time of Enter."""
        seed = self.rng.randrange(10**5, 10**6)
        self.wait_for(str(seed), self.term.type(f"{prompt} {seed}"))
        self.settle()
        self.cpu_at_send = self.term.cpu_seconds()
        return marker(seed), self.term.type(ENTER)

    def turn(self, prompt: str) -> None:
        """Play a turn. CPU and bytes run on until the client is idle: deferred work counts."""
        end, sent = self.send(prompt)
        try:
            self.wait_for(end, sent)
            self.settle()
        finally:
            self.figures["cpu_s"] = round(self.term.cpu_seconds() - self.cpu_at_send, 2)
            self.figures["bytes"] = len(self.term.output(sent))
            self.figures["rss_mib"] = round(self.term.rss_mib(), 1)
            if (at := self.term.shown_at(end, sent)) is not None:
                self.figures["shown_s"] = round(at - sent, 3)
            else:  # well short of the cap, this means the client finished but hid the ending
                self.figures["last_change_s"] = round(self.term.frames()[-1].at - sent, 3)
        self.figures["shown_s"] = round(self.shown_at(end, sent) - sent, 3)
        self.figures.pop("last_change_s", None)

    def echo(self, count: int) -> None:
        """Type about six keys a second without waiting for echoes, as a person does."""
        text = PROBE + "".join(self.rng.choices(string.ascii_lowercase, k=count - 1))
        presses = []
        for key in text:
            time.sleep(self.rng.uniform(0.1, 0.2))
            presses.append(self.term.type(key))
        time.sleep(1.5)  # let a stream finish before emulation competes with it
        self.settle()
        delays = [self.shown_at(text[: i + 1], at) - at for i, at in enumerate(presses)]
        self.figures["echo_p50_ms"] = ms(percentile(delays, 0.5))
        self.figures["echo_p95_ms"] = ms(percentile(delays, 0.95))

    def repaint(self, name: str, actions: Sequence[Callable[[], float]]) -> None:
        """Median time to the first and to the last change in the top half of the screen."""
        first, last, sizes = [], [], []
        for action in actions:
            at = action()
            self.settle()
            sizes.append(len(self.term.output(at)))
            frames = self.term.frames(at)
            half = SIZE.rows // 2
            changes = [
                b.at - at for a, b in itertools.pairwise(frames) if a.lines[:half] != b.lines[:half]
            ]
            if not changes:
                raise RuntimeError(f"{name} changed nothing on screen")
            first.append(changes[0])
            last.append(changes[-1])
        self.figures[f"{name}_first_ms"] = ms(statistics.median(first))
        self.figures[f"{name}_done_ms"] = ms(statistics.median(last))
        self.figures[f"{name}_bytes"] = statistics.median(sizes)


@dataclass(frozen=True)
class Site:
    """A scratch home and project, set up for one client."""

    plan: Plan
    seed: int
    home: Path
    project: Path
    profile: Profile
    env: dict[str, str]
    figures: Figures = field(default_factory=dict)

    @contextlib.contextmanager
    def open(self, command: Sequence[str] | None = None) -> Iterator[Run]:
        term = Terminal(command or self.profile.command, self.env, self.project, SIZE, AGENT[1])
        with contextlib.closing(term):
            run = Run(term, self.profile, self.plan, self.seed)
            run.figures = self.figures
            yield run


@contextlib.contextmanager
def new_site(plan: Plan, seed: int) -> Iterator[Site]:
    with tempfile.TemporaryDirectory(prefix="bench-", ignore_cleanup_errors=True) as scratch:
        home, project = Path(scratch, "home"), Path(scratch, "project")
        home.mkdir()
        project.mkdir()
        profile = PROFILES[plan.client](plan.exe, home, project)
        for name, content in profile.files.items():
            (home / name).parent.mkdir(parents=True, exist_ok=True)
            (home / name).write_text(content, encoding="utf-8")
        env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "SHELL": "/bin/sh"}
        env |= {"TERM": "xterm-256color", "COLORTERM": "truecolor", **profile.env}
        yield Site(plan, seed, home, project, profile, env)


def measure(plan: Plan, scenario: Callable[[Site], None], seeds: range) -> dict[str, object]:
    """Medians over the seeds. A run that reaches the cap ends the scenario, and is reported so."""
    runs: list[Figures] = []
    for seed in seeds:
        with new_site(plan, seed) as site:
            try:
                scenario(site)
            except Capped as reason:
                return {"capped_s": plan.cap_s, "while": str(reason)}
            runs.append(site.figures)
    return {key: round(statistics.median(run[key] for run in runs), 3) for key in runs[0]}
