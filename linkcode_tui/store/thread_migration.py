"""From a thread's row as one flat object to its parts. It names no class, since those move on."""

import json
import sqlite3
from typing import Any

# Each part's fields, with the old name after a colon where it differs.
_PARTS = {
    "agent": "name:agent chosen in_force account usage warned_until unavailable:read_only",
    "place": "directory branch worktree wants_worktree base_branch repository race_id overlaps",
    "filing": "created_at active_at resumed_at title title_is_provisional pin_rank settled"
    " kept_active pull_request unlinked_url",
    "history": "id:history_id place:history_place forked_from forked_at imported_from"
    " is_missing:history_missing lost:lost_histories synced_at synced_offset uncompared",
    "queue": "messages:queue accepted_ids",
    "turns": "started_at:turn_started_at first_item:turn_first_item interrupted hit_limit error"
    " check rewinds running_seconds read_items unread",
}


def split_threads(connection: sqlite3.Connection) -> None:
    """A damaged row is left as it is."""
    for thread_id, data in connection.execute("SELECT id, data FROM threads").fetchall():
        try:
            row = json.dumps(_in_parts(json.loads(data)))
        except (ValueError, LookupError, TypeError, AttributeError):
            continue
        connection.execute("UPDATE threads SET data = ? WHERE id = ?", [row, thread_id])


def _in_parts(flat: dict[str, Any]) -> dict[str, Any]:
    if flat.get("check") == "running":
        flat["check"] = None
    for rewound in flat.get("rewinds", ()):
        rewound["cut_conversation"] = bool(rewound.get("fields"))
    record = {"id": flat["id"], "unfinished": _unfinished(flat)}
    for part, fields in _PARTS.items():
        names = ((it.partition(":")[0], it.rpartition(":")[2]) for it in fields.split())
        record[part] = {new: flat[old] for new, old in names if old in flat}
    return record


def _unfinished(flat: dict[str, Any]) -> str | None:
    if flat.get("status") in ("running", "awaiting_input"):
        return "turn"
    if flat.get("status") == "starting" and flat.get("queue"):
        return "start"
    return "background" if flat.get("background_tasks") else None
