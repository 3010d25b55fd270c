"""Which blocks show an item."""

import itertools
import time
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from linkcode_tui.model.conversation.diffs import numbered
from linkcode_tui.model.conversation.items import (
    FileDiff,
    Item,
    Message,
    Notice,
    TodoList,
    ToolCall,
)
from linkcode_tui.model.text import duration, one_line, plural
from linkcode_tui.ui.widgets.transcript.blocks import (
    Block,
    Checkbox,
    DiffLines,
    Divider,
    Plain,
    Prose,
    Summary,
    Tone,
)
from linkcode_tui.ui.widgets.transcript.code import language_of
from linkcode_tui.ui.widgets.transcript.split import PIECE_CHARACTERS, PIECE_LINES, Splitter, chunks

FOLDED_DIFF_LINES = 8
FOLDED_OUTPUT_LINES = 3
FOLDED_SHELL_LINES = 20
FOLDED_PROMPT_LINES = 20
FOLDED_PROMPT_CHARACTERS = 3_000
INDENT = 4

_TOOL_STATES = {"denied": "stopped", "cancelled": "stopped"}
_TODO_STATES = {"pending": "idle", "in_progress": "running", "completed": "done"}


class Showing(NamedTuple):
    """What decides how an item is shown, apart from the item itself."""

    expanded: bool = False
    awaits_answer: bool = False
    thread_awaits_answer: bool = False
    expand_key: str = "^o"


class MarkdownBlocks:
    """The blocks of a Markdown text that may grow."""

    def __init__(self) -> None:
        self._splitter = Splitter()
        self._blocks: list[Block] = []

    def of(self, text: str, *, is_thought: bool = False) -> list[Block]:
        kept, pieces = self._splitter.split(text)
        fresh = enumerate(pieces[kept:], kept)
        self._blocks[kept:] = (Prose(piece, number == 0, is_thought) for number, piece in fresh)
        return self._blocks


def blocks_of(item: Item, showing: Showing, markdown: MarkdownBlocks) -> list[Block]:
    match item:
        case ToolCall():
            return list(_tool(item, showing))
        case TodoList():
            done = sum(todo.status == "completed" for todo in item.entries)
            boxes = (Checkbox(_TODO_STATES[todo.status], todo.text) for todo in item.entries)
            return [Plain(f"To do, {done} of {len(item.entries)} done", "strong"), *boxes]
        case Notice(kind="compaction"):
            return [Divider(item.text)]
        case Notice():
            tone: Tone = "bad" if item.kind == "error" else "muted"
            lead = "Error: " if item.kind == "error" else "· "
            hint = verbatim(item.hint, "muted", len(lead), at_words=True)
            return [Plain(item.text, tone, lead, tone), *hint]
        case Message(kind="user"):
            return list(_prompt(item.text, showing))
        case Message(kind="plan"):
            return [Divider("Plan", "accent"), *markdown.of(item.text)]
        case Message(kind="thinking") if showing.expanded:
            return [Plain("Thinking", "muted"), *markdown.of(item.text, is_thought=True)]
        case Message(kind="thinking"):
            latest = item.text.rstrip().rpartition("\n")[2]
            return [Plain(one_line(latest), "muted", "Thinking: ", max_rows=1)]
    return markdown.of(item.text)


def preview_of(items: Iterable[Item]) -> list[Block]:
    """The start of each item, folded."""
    return [
        block
        for item in items
        for block in [
            *blocks_of(item, Showing(expand_key="opening it"), MarkdownBlocks())[:4],
            Block(),
        ]
    ]


def verbatim(
    text: str, tone: Tone = "text", indent: int = 0, *, at_words: bool = False
) -> list[Block]:
    return [Plain(chunk, tone, " " * indent, at_words=at_words) for chunk in chunks(text)]


def command_blocks(command: str, indent: int = 0) -> list[Block]:
    """Each real line has a prompt before it, so that it cannot pass for a wrapped one."""
    blocks: list[Block] = []
    for number, line in enumerate(command.split("\n") if command else ()):
        for start in range(0, len(line) or 1, PIECE_CHARACTERS):
            lead = " " * indent + ("  " if start else "> " if number else "$ ")
            blocks.append(
                Plain(line[start : start + PIECE_CHARACTERS], "strong", lead, at_words=False)
            )
    return blocks


def _more(what: str, showing: Showing, indent: int = INDENT) -> Block:
    return Plain(f"({what}, {showing.expand_key} expands)", "muted", " " * indent)


def _prompt(text: str, showing: Showing) -> Iterator[Block]:
    shown = text
    if not showing.expanded:
        shown = "\n".join(text[:FOLDED_PROMPT_CHARACTERS].split("\n")[:FOLDED_PROMPT_LINES])
    for chunk in chunks(shown):
        yield Plain(chunk, "strong", "▌ ", "accent", repeat_lead=True)
    if shown != text:
        yield _more(plural(len(text) - len(shown), "more character"), showing, 2)


def _tool(call: ToolCall, showing: Showing) -> Iterator[Block]:
    state, result = _TOOL_STATES.get(call.status, call.status), call.result
    if call.status == "running" and showing.awaits_answer:
        state, result = "awaiting_input", "asks"
    elif call.status == "running" and showing.thread_awaits_answer and call.action != "delegate":
        # This call is most likely held up behind that request, and not yet approved itself.
        state = "idle"
    elif call.status == "running":
        result = duration(time.time() - call.started_at)
    elif call.status != "done":
        result = result or call.status
    elif call.diffs:
        added, removed = (sum(getattr(d, n) for d in call.diffs) for n in ("added", "removed"))
        result = f"+{added} -{removed}"
    yield Summary(state, call.name, call.text, result)

    if call.by_user and not showing.expanded:
        lines = call.output.split("\n")
        if hidden := max(0, len(lines) - FOLDED_SHELL_LINES):
            yield _more(plural(hidden, "earlier line"), showing)
        yield from verbatim("\n".join(lines[hidden:]), "text", INDENT)
    elif showing.expanded:
        is_command = call.action == "run"
        yield from command_blocks(call.detail, INDENT) if is_command else ()
        yield from () if is_command else verbatim(call.detail, "text", INDENT)
        for diff in call.diffs:
            yield from [Plain(diff.path, "muted", " " * INDENT)] if len(call.diffs) > 1 else ()
            yield from diff_blocks(diff, INDENT)
        yield from verbatim(call.output, "muted", INDENT)
    elif call.status in ("failed", "denied") and call.output:
        lines = call.output.split("\n")
        # A command's verdict is at the end of its output; any other error leads with it.
        shown = (
            lines[-FOLDED_OUTPUT_LINES:] if call.action == "run" else lines[:FOLDED_OUTPUT_LINES]
        )
        preview = "\n".join(line[:500] for line in shown)
        yield Plain(preview, "muted", " " * INDENT, max_rows=FOLDED_OUTPUT_LINES)
        if hidden := len(lines) - len(shown):
            yield _more(plural(hidden, "more line"), showing)
    elif call.diffs:
        yield from _folded_diffs(call.diffs, showing)


def _folded_diffs(diffs: tuple[FileDiff, ...], showing: Showing) -> Iterator[Block]:
    changed = (line for line in numbered(diffs[0]) if line.sign in "+-")
    first = itertools.islice(changed, FOLDED_DIFF_LINES)
    shown = tuple((line.number, line.sign, line.text[:300]) for line in first)
    if shown:
        number_width = len(str(max(number for number, *_ in shown)))
        yield DiffLines(shown, language_of(diffs[0].path), number_width, INDENT)
    if hidden := sum(diff.added + diff.removed for diff in diffs) - len(shown):
        yield _more(plural(hidden, "more line"), showing)


def diff_blocks(diff: FileDiff, indent: int = 0) -> list[Block]:
    lines = tuple((line.number, line.sign, line.text) for line in numbered(diff))
    number_width = len(str(max((number for number, *_ in lines), default=0)))
    return [
        DiffLines(lines[start : start + PIECE_LINES], language_of(diff.path), number_width, indent)
        for start in range(0, len(lines), PIECE_LINES)
    ]
