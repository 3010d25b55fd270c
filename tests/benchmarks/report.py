"""The figures as Markdown tables."""

from collections.abc import Callable, Iterable, Iterator

from tests.benchmarks.harness import Figures

Results = dict[str, Figures]
"""One scenario's figures, by client or by size."""

_UNITS = {"ms": " ms", "s": " s", "kb": " KB", "mib": " MiB", "percent": "%", "bps": " B/s"}
_COMPARED = (
    ("Launch to the first echoed key", "launch", "first_key_ms"),
    ("CPU for a 10 s stream", "stream", "cpu_s"),
    ("Bytes written for that stream", "stream", "output_kb"),
    ("Key echo during it, p95", "typing", "echo_p95_ms"),
    ("A burst of 20,000 chunks", "burst", "shown_s"),
    ("Showing 200 items", "short_history", "shown_s"),
    ("Memory after 200 items", "short_history", "memory_mib"),
    ("PageUp after 200 items", "short_history", "page_up_ms"),
    ("Resize after 200 items", "short_history", "resize_ms"),
    ("Showing 2,000 items", "history", "shown_s"),
    ("Memory after 2,000 items", "history", "memory_mib"),
    ("PageUp after 2,000 items", "history", "page_up_ms"),
    ("Resize after 2,000 items", "history", "resize_ms"),
    ("Idle output", "idle", "output_bps"),
    ("Idle CPU", "idle", "cpu_percent"),
)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 10 else f"{value:.2g}"


def _cell(figures: Figures | None, name: str) -> str:
    if figures and "cap_s" in figures:
        return f"not done at the {figures['cap_s']:g} s cap"
    if not figures or name not in figures:
        return ""
    return _number(figures[name]) + _UNITS.get(name.rpartition("_")[2], "")


def _label(name: str) -> str:
    words, _, unit = name.rpartition("_")
    return (words if unit in _UNITS else name).replace("_", " ").replace("cpu", "CPU")


def _table(head: list[str], rows: Iterable[list[str]]) -> str:
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"| {' | '.join(head)} |", "|---" * len(head) + "|", *lines]) if lines else ""


def comparison(results: dict[str, Results]) -> str:
    def rows() -> Iterator[list[str]]:
        for title, scenario, name in _COMPARED:
            if clients := results.get(scenario):
                ours, toad = clients["linkcode"], clients.get("toad", {})
                both = ours.get(name) and toad.get(name)
                ratio = f"{_number(toad[name] / ours[name])}x" if both else ""
                yield [title, _cell(ours, name), _cell(toad, name), ratio]

    return _table(["", "LinkCode", "Toad", "Ratio"], rows())


def wider(results: dict[Callable[..., None], Results]) -> str:
    def rows() -> Iterator[list[str]]:
        for scenario, sizes in results.items():
            usual, tenfold, *_ = *sizes.values(), None
            title = (scenario.__doc__ or scenario.__name__).partition("\n")[0].rstrip(".")
            yield [f"**{title}**", *(f"**{size}**" if size else "" for size in [*sizes, ""][:2])]
            names = [name for name in usual | (tenfold or {}) if name not in ("runs", "cap_s")]
            for name in names or [""]:
                yield [_label(name), _cell(usual, name), _cell(tenfold, name)]

    return _table(["", "Usual size", "Ten times that"], rows())
