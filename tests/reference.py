"""Regenerates the reference tables in `docs/`: python -m tests.reference"""

import json
import re
from pathlib import Path

from linkcode_tui.agents.registry import BUILT_IN
from linkcode_tui.model.settings import (
    AgentSettings,
    EnvironmentSettings,
    Settings,
    WorkspaceSettings,
)
from linkcode_tui.ui.commands.catalog import ALL_COMMANDS

DOCS = Path(__file__).parent.parent / "docs"


def table(heads, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [heads, ["---"] * len(heads), *rows])


def settings():
    sections = {
        "": Settings,
        "agents.NAME.": AgentSettings,
        "environments.NAME.": EnvironmentSettings,
        'workspaces."DIR".': WorkspaceSettings,
    }
    rows = []
    for prefix, section in sections.items():
        for name, schema in section.model_json_schema()["properties"].items():
            if "description" in schema:
                default = schema.get("default")
                options = ", ".join(f"`{option}`" for option in schema.get("enum", ()))
                meaning = schema["description"] + (f": {options}" if options else "")
                shown = "" if default is None else f"`{json.dumps(default)}`"
                rows.append([f"`{prefix}{name}`", shown, meaning])
    return table(["Setting", "Default", "Meaning"], rows)


def keys():
    rows = [
        [found.title, " ".join(f"`{key}`" for key in found.keys), found.scope, f"`{found.id}`"]
        for found in ALL_COMMANDS
    ]
    return table(["Command", "Keys", "Where the keys work", "Id"], rows)


def agents():
    def offered(offers):
        return ", ".join(f"`{offer.id}`" for offer in offers) or "Its own"

    def row(info):
        flags = info.can_steer, info.can_fork, info.can_stop_tasks, info.takes_key
        label = info.label + ("" if info.is_tested else " (untested)")
        history = "Import and resume" if info.can_fork else "Import and resume, if it can load"
        policies, efforts = offered(info.catalog.policy), offered(info.catalog.effort)
        return [
            f"{label}, `{info.name}`",
            history,
            policies,
            efforts,
            *("Yes" if f else "No" for f in flags),
        ]

    heads = ["Agent", "History", "Policies", "Effort", "Send now", "Fork", "Stop a task", "API key"]
    return table(heads, [row(kind.info) for kind in BUILT_IN])


TABLES = {"settings.md": settings, "keys.md": keys, "agents.md": agents}


def regenerated(page):
    marked = re.compile(r"(<!-- generated -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda at: f"{at[1]}{TABLES[page]()}\n{at[2]}", (DOCS / page).read_text())


if __name__ == "__main__":
    for page in TABLES:
        (DOCS / page).write_text(regenerated(page))
