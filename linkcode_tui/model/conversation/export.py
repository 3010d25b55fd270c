"""A conversation as Markdown."""

import re
from collections.abc import Iterable

from linkcode_tui.model.conversation.items import Item, Message, Notice, TodoList, ToolCall

_HEADINGS = {"user": "You", "assistant": "Agent", "thinking": "Thinking", "plan": "Plan"}


def _fenced(text: str, language: str = "") -> str:
    longest = max(map(len, re.findall(r"`+", text)), default=0)
    fence = "`" * max(3, longest + 1)
    return f"{fence}{language}\n{text}\n{fence}"


def item_as_markdown(item: Item) -> str:
    match item:
        case Message():
            return item.text.strip("\n")
        case TodoList():
            return "\n".join(
                f"- [{'x' if todo.status == 'completed' else ' '}] {todo.text}"
                for todo in item.entries
            )
        case Notice():
            return f"> {item.text} {item.hint}".rstrip()
        case ToolCall():
            parts = [f"**{item.name}** {item.text} ({item.result or item.status})"]
            if item.detail not in ("", item.text):
                parts.append(_fenced(item.detail))
            parts += [_fenced(f"+++ {diff.path}\n{diff.hunks}", "diff") for diff in item.diffs]
            if item.output:
                parts.append(_fenced(item.output))
            return "\n\n".join(parts)


def conversation_as_markdown(title: str, items: Iterable[Item]) -> str:
    parts = [f"# {title}"]
    heading = None
    for item in items:
        speaker = _HEADINGS.get(item.kind, "Agent")
        if speaker != heading:
            heading = speaker
            parts.append(f"## {speaker}")
        parts.append(item_as_markdown(item))
    return "\n\n".join(parts) + "\n"
