"""Regenerates the reference tables in `docs/`: python -m tests.reference"""

import json
import re
from pathlib import Path

from linkcode_tui.model.settings import AgentSettings, EnvironmentSettings, Settings
from linkcode_tui.ui import assembly  # noqa: F401  (declares the commands)
from linkcode_tui.ui.keymap import COMMANDS

DOCS = Path(__file__).parent.parent / "docs"


def table(heads, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [heads, ["---"] * len(heads), *rows])


def settings():
    sections = {
        "": Settings,
        "agents.NAME.": AgentSettings,
        "environments.NAME.": EnvironmentSettings,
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
        for found in COMMANDS.values()
    ]
    return table(["Command", "Keys", "Where the keys work", "Id"], rows)


TABLES = {"settings.md": settings, "keys.md": keys}


def regenerated(page):
    marked = re.compile(r"(<!-- generated -->\n).*?(<!-- end -->)", re.DOTALL)
    return marked.sub(lambda at: f"{at[1]}{TABLES[page]()}\n{at[2]}", (DOCS / page).read_text())


if __name__ == "__main__":
    for page in TABLES:
        (DOCS / page).write_text(regenerated(page))
