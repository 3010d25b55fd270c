"""The first message for another agent that takes a thread over."""

from collections.abc import Sequence

from linkcode_tui.model.conversation.items import Item, ToolCall
from linkcode_tui.model.text import shorten

GOAL_BUDGET = 4_000
MESSAGE_BUDGET = 3_000
CONVERSATION_BUDGET = 16_000
MOST_FILES = 100

_SPEAKERS = {"user": "User", "assistant": "Agent", "plan": "Plan"}


def hand_off_message(agent: str, items: Sequence[Item], uncommitted: Sequence[str] = ()) -> str:
    """The goal, as much of the latest conversation as fits, and the files that were changed."""
    said = [item for item in items if item.kind in _SPEAKERS]
    goal = next((item for item in said if item.kind == "user"), None)
    recent: list[str] = []
    room = CONVERSATION_BUDGET
    for item in reversed([item for item in said if item is not goal]):
        entry = f"{_SPEAKERS[item.kind]}: {shorten(item.text.strip(), MESSAGE_BUDGET)}"
        if (room := room - len(entry)) < 0:
            recent.append("(Earlier messages are left out.)")
            break
        recent.append(entry)
    done = (item for item in items if isinstance(item, ToolCall) and item.status == "done")
    files = list(dict.fromkeys(diff.path for call in done for diff in call.diffs))
    edited = set(files)
    others = [path for path in uncommitted if path not in edited]
    sections = {
        "Goal": shorten(goal.text, GOAL_BUDGET) if goal else "",
        "Conversation so far": "\n\n".join(reversed(recent)),
        "Files it edited": "\n".join(f"- {path}" for path in files[-MOST_FILES:]),
        "Other uncommitted files": "\n".join(f"- {path}" for path in others[:MOST_FILES]),
    }
    return "\n\n".join(
        [
            f"You are taking over work that {agent} began in this directory.",
            *(f"## {title}\n\n{text}" for title, text in sections.items() if text),
            "Check the files as they are now, then carry on.",
        ]
    )
