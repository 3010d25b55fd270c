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
from tests.benchmarks.terminal import Link, Size, Terminal, now

SIZE, NARROW = Size(160, 48), Size(100, 48)
AGENT = [sys.executable, str(Path(__file__).resolve().with_name("scripted_agent.py"))]
PROBE = "ж"  # a letter that no client or script shows by itself
ENTER, BACKSPACE, PAGE_UP = "\r", "\x7f", "\x1b[5~"
THREADS, PALETTE, ESCAPE = "\x14", "\x0b", "\x1b"

# Unless told how often, a scenario is repeated within both of these.
MOST_RUNS, REPEAT_SECONDS = 7, 5

Figures = dict[str, float]
"""Each name ends in its unit."""


@dataclass(frozen=True)
class Profile:
    """How to start one client."""

    command: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    files: Mapping[str, str] = field(default_factory=dict)  # relative to the scratch home
    ready: str = " "  # typing starts once this has been written
    leave_composer: str = ""  # keys after which PageUp scrolls the conversation
    follows_the_end: bool = True  # if not, its last change may stand for showing the last word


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
        follows_the_end=False,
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
    """One wait lasted as long as the cap."""


def ms(seconds: float) -> float:
    return round(seconds * 1000, 1)


def percentile(values: Sequence[float], share: float) -> float:
    return sorted(values)[math.ceil(share * len(values)) - 1]


class Run:
    """One start of a client, the things a user does to it, and the figures so far."""

    def __init__(self, term: Terminal, site: Site) -> None:
        self.term, self.profile, self.plan = term, site.profile, site.plan
        self.rng = random.Random(site.seed)
        self.endings = Path(site.env["ENDINGS"])
        self.cpu_at_send = 0.0
        self._last_end = ""
        self.figures = site.figures

    def wait_for(self, text: str, since: float) -> None:
        written = self.term.wait_for(text, since, self.plan.cap_s)
        if not written and self.term.shown_at(text, since) is None:
            raise Capped(f"waiting for {text!r}")

    def shown_at(self, text: str, since: float) -> float:
        deadline = now() + self.plan.cap_s
        while (at := self.term.shown_at(text, since)) is None:
            if now() > deadline:
                raise Capped(f"waiting for {text!r} on screen")
            time.sleep(0.05)
        return at

    def settle(self, spent_s: float = 0, quiet_s: float = 0.25) -> None:
        if not self.term.wait_idle(self.plan.cap_s - spent_s, quiet_s):
            raise Capped("waiting for the client to go idle")

    def first_key(self) -> float:
        """Press a key until it is echoed, erase it, and return the time since launch."""
        term, presses = self.term, 0
        self.wait_for(self.profile.ready, term.started)
        while not presses or not term.wait_for(PROBE, term.started, 0.025):
            if now() > term.started + self.plan.cap_s:
                raise Capped("waiting for the first echo")
            term.type(PROBE)
            presses += 1
        elapsed = self.shown_at(PROBE, term.started) - term.started
        term.type(BACKSPACE * presses)
        return elapsed

    def warm_up(self) -> None:
        """Get past launch and one short turn, so that the agent is connected."""
        self.first_key()
        self.settle()
        self.finish(self.send("stream 5 0")[0])

    def send(self, prompt: str) -> tuple[str, float]:
        """Submit a prompt. Return its end marker and the time of Enter."""
        seed = self.rng.randrange(10**5, 10**6)
        self.term.type(f"{prompt} {seed}")
        self.settle()
        self.cpu_at_send = self.term.cpu_seconds()
        self._last_end = marker(seed)
        return self._last_end, self.term.type(ENTER)

    def finish(self, end: str) -> list[float]:
        """Wait for the agent, then for the client. Return the times of the marks and of the end."""
        started = now()
        while not (self.endings / end).exists():
            if now() > started + self.plan.cap_s:
                raise Capped("waiting for the agent's words to be taken")
            time.sleep(0.02)
        self.settle(spent_s=now() - started, quiet_s=0.5)
        return json.loads((self.endings / end).read_text())

    def turn(self, prompt: str) -> None:
        """Play a turn. CPU and bytes run on until the client is idle: deferred work counts."""
        end, sent = self.send(prompt)
        ended = self.finish(end)[-1]
        self.figures["cpu_s"] = round(self.term.cpu_seconds() - self.cpu_at_send, 2)
        self.figures["output_kb"] = round(len(self.term.output(sent)) / 1000, 1)
        self.figures["memory_mib"] = round(self.term.rss_mib(), 1)
        if self.profile.follows_the_end:
            shown = self.shown_at(end, sent)
        else:
            shown = self.term.shown_at(end, sent) or self.term.frames()[-1].at
        self.figures["shown_s"] = round(shown - sent, 3)
        self.figures["last_word_late_ms"] = ms(shown - ended)

    def press(self, keys: str, sign: str) -> float:
        """Milliseconds from these keys to the first sight of `sign`."""
        self.settle()
        at = self.term.type(keys)
        self.wait_for(sign, at)
        return ms(self.shown_at(sign, at) - at)

    def echo(self, count: int, name: str = "echo") -> None:
        """Type about six keys a second without waiting for echoes, as a person does."""
        text = PROBE + "".join(self.rng.choices(string.ascii_lowercase, k=count - 1))
        presses = []
        for key in text:
            time.sleep(self.rng.uniform(0.1, 0.2))
            presses.append(self.term.type(key))
        if self._last_end:  # let a stream finish before emulation competes with it
            self.finish(self._last_end)
        else:
            self.settle()
        delays = [self.shown_at(text[: i + 1], at) - at for i, at in enumerate(presses)]
        self.figures[f"{name}_p50_ms"] = ms(percentile(delays, 0.5))
        self.figures[f"{name}_p95_ms"] = ms(percentile(delays, 0.95))

    def repaint(
        self, name: str, actions: Sequence[Callable[[], float]], until: Callable = max
    ) -> None:
        """Median time to the change that `until` picks, in the top half of the screen."""
        times = []
        for action in actions:
            at = action()
            self.settle()
            frames = self.term.frames(at)
            half = SIZE.rows // 2
            changes = [
                b.at - at for a, b in itertools.pairwise(frames) if a.lines[:half] != b.lines[:half]
            ]
            if not changes:
                raise RuntimeError(f"{name} changed nothing on screen")
            times.append(until(changes))
        self.figures[f"{name}_ms"] = ms(statistics.median(times))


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
    def open(self, command: Sequence[str] | None = None, link: Link | None = None) -> Iterator[Run]:
        words = command or self.profile.command
        term = Terminal(words, self.env, self.project, SIZE, AGENT[1], link)
        with contextlib.closing(term):
            try:
                yield Run(term, self)
            except Capped:
                self.figures["memory_at_the_cap_mib"] = round(term.rss_mib(), 1)
                raise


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
        env |= {
            "TERM": "xterm-256color",
            "COLORTERM": "truecolor",
            "ENDINGS": scratch,
            **profile.env,
        }
        yield Site(plan, seed, home, project, profile, env)


def measure(plan: Plan, scenario: Callable[[Site], None], seed: int, runs: int | None) -> Figures:
    """Medians over the runs. A run that reaches the cap ends the scenario, and is reported so."""
    results: list[Figures] = []
    started = now()
    for number in range(runs or MOST_RUNS):
        with new_site(plan, seed + number) as site:
            try:
                scenario(site)
            except Capped as reason:
                print(f"{plan.client} reached the cap while {reason}", file=sys.stderr)
                return site.figures | {"cap_s": plan.cap_s}
            results.append(site.figures)
        if not runs and (now() - started) * (1 + 1 / len(results)) > REPEAT_SECONDS:
            break
    medians = {name: statistics.median(run[name] for run in results) for name in results[0]}
    return {name: round(value, 3) for name, value in medians.items()} | {"runs": len(results)}


def sized(
    usual: int, unit: str, limit: float = math.inf
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Has a scenario played at this size and at ten times that, given as its second argument."""

    def mark(scenario: Callable[..., None]) -> Callable[..., None]:
        scenario.sizes = {f"{size:,} {unit}": size for size in (usual, min(usual * 10, limit))}
        return scenario

    return mark
