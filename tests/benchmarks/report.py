"""The figures as Markdown tables."""

import os
import platform
import re
from collections.abc import Callable, Iterable, Iterator
from importlib.metadata import version
from pathlib import Path

import psutil

from tests.benchmarks.harness import Figures

Results = dict[str, Figures]
"""One scenario's figures, by client or by size."""

_UNITS = {"ms": " ms", "s": " s", "kb": " KB", "mib": " MiB", "percent": "%", "bps": " B/s"}
_COMPARED = (
    ("Launch to the first echoed key", "launch", "first_key_ms", "2x"),
    ("CPU for a 10 s stream", "stream", "cpu_s", "10x"),
    ("Bytes written for that stream", "stream", "output_kb", "5x"),
    ("Key echo during it, p95", "typing", "echo_p95_ms", "10x"),
    ("A burst of 20,000 chunks", "burst", "shown_s", "1.5 s"),
    ("Showing 200 items", "short_history", "shown_s", ""),
    ("Memory after 200 items", "short_history", "memory_mib", ""),
    ("PageUp after 200 items", "short_history", "page_up_ms", ""),
    ("Resize after 200 items", "short_history", "resize_ms", ""),
    ("Showing 2,000 items", "history", "shown_s", "1.5 s"),
    ("Memory after 2,000 items", "history", "memory_mib", "6x"),
    ("PageUp after 2,000 items", "history", "page_up_ms", "3x"),
    ("Resize after 2,000 items", "history", "resize_ms", "7x"),
    ("Idle output", "idle", "output_bps", "0 B/s"),
    ("Idle CPU", "idle", "cpu_percent", "0.4%"),
)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _cell(figures: Figures | None, name: str) -> str:
    if figures and name in figures:
        return _number(figures[name]) + _UNITS.get(name.rpartition("_")[2], "")
    if not figures or "cap_s" not in figures:
        return ""
    so_far = _cell(figures, "memory_at_the_cap_mib") if name == "memory_mib" else "not done"
    return f"{so_far} at the {figures['cap_s']:g} s cap"


def _label(name: str) -> str:
    words, _, unit = name.rpartition("_")
    return (words if unit in _UNITS else name).replace("_", " ").replace("cpu", "CPU")


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(head)} |", "|---" * len(head) + "|", *lines]) if lines else ""


def machine() -> str:
    cpu_info = file.read_text() if (file := Path("/proc/cpuinfo")).exists() else ""
    processor = re.search(r"model name\s*: (.*)|$", cpu_info)[1] or platform.machine()
    return (
        f"{os.cpu_count()} cores ({processor}), {psutil.virtual_memory().total / 2**30:.0f} GiB,"
        f" {platform.system()}, Python {platform.python_version()}, Textual {version('textual')}."
    )


def comparison(results: dict[str, Results]) -> str:
    def rows() -> Iterator[list[str]]:
        for title, scenario, name, target in _COMPARED:
            if clients := results.get(scenario):
                ours, toad = clients.get("linkcode", {}), clients.get("toad", {})
                both = ours.get(name) and toad.get(name)
                ratio = f"{_number(toad[name] / ours[name])}x" if both else ""
                yield [title, _cell(ours, name), _cell(toad, name), ratio, target]

    return _table(["", "LinkCode", "Toad", "Ratio", "Target"], rows())


def wider(results: dict[Callable[..., None], Results]) -> str:
    def rows() -> Iterator[list[str]]:
        for scenario, sizes in results.items():
            usual, tenfold, *_ = *sizes.values(), None
            title = (scenario.__doc__ or scenario.__name__).partition("\n")[0].rstrip(".")
            yield [f"**{title}**", *(f"**{size}**" if size else "" for size in [*sizes, ""][:2])]
            names = [
                name for name in usual | (tenfold or {}) if name != "runs" and "cap_" not in name
            ]
            for name in names or [""]:
                yield [_label(name), _cell(usual, name), _cell(tenfold, name)]

    return _table(["", "Usual size", "Ten times that"], rows())
