"""What Claude Code would run, or be redirected by, on starting in a folder."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.agents.trust import read, report_of
from linkcode_tui.model.agents import TrustReport

# Any other key counts, so that one added by a later Claude Code is asked about.
_INERT_SETTINGS = {
    "$schema",
    "alwaysThinkingEnabled",
    "attribution",
    "autoCompactEnabled",
    "availableModels",
    "disableAllHooks",
    "disableAutoMode",
    "disableWorkflows",
    "disabledMcpjsonServers",
    "effortLevel",
    "enableWorkflows",
    "includeCoAuthoredBy",
    "includeGitInstructions",
    "language",
    "model",
    "outputStyle",
    "permissions",
    "prefersReducedMotion",
    "respectGitignore",
    "spinnerTipsEnabled",
    "spinnerVerbs",
    "theme",
}
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n\s*---", re.DOTALL)
_ACTIVE_FRONT_MATTER = re.compile(r"""\b(hooks|mcpServers|permissionMode|allowed-tools)["']?\s*:""")


def inspect_folder(directory: Path, own_folder: Path) -> TrustReport:
    """`own_folder` holds the user's own settings, which need no trust."""
    texts: dict[Path, str] = {}
    for folder in _consulted_folders(directory):
        texts[folder / ".mcp.json"] = _mcp_servers(folder / ".mcp.json")
        if (config := folder / ".claude").resolve() != own_folder.resolve():
            texts.update(_active_parts(config, is_project=folder == directory))
    return report_of(directory, texts, (directory / ".claude" / "hooks").rglob("*"))


def settings_files(directory: Path, own_folder: Path) -> list[Path]:
    """The settings files that Claude Code reads. Each overrides those before it."""
    *others, local = (
        folder / ".claude" / "settings.local.json"
        for folder in reversed(_consulted_folders(directory))
    )
    return [own_folder / "settings.json", local.with_name("settings.json"), *others, local]


def _consulted_folders(directory: Path) -> list[Path]:
    """The folder, those above it and, for a git worktree, the main checkout."""
    folders = [directory, *directory.parents]
    for folder in list(folders):
        if link := re.match(r"gitdir: (.+)/\.git/worktrees/", read(folder / ".git")):
            folders.append((folder / link[1]).resolve())
    return folders


def _active_parts(config: Path, *, is_project: bool) -> Iterator[tuple[Path, str]]:
    if is_project:
        yield config / "settings.json", _settings(config / "settings.json")
        # A repository could ship prompts that are due as soon as Claude Code starts.
        file = config / "scheduled_tasks.json"
        if (jobs := read(file)) and _is_committed(file):
            yield file, jobs
    yield config / "settings.local.json", _settings(config / "settings.local.json")
    for pattern in ("agents/**/*.md", "commands/**/*.md", "skills/*/SKILL.md"):
        for file in sorted(config.glob(pattern)):
            front = _FRONT_MATTER.match(read(file))
            if front and _ACTIVE_FRONT_MATTER.search(front[1]):
                yield file, front[1]


def _parse(text: str) -> dict[str, object] | None:
    try:
        parsed = json.loads(text.strip() or "{}")
    except (ValueError, RecursionError):
        return None
    return parsed if isinstance(parsed, dict) else None


def _show(active: dict[str, object]) -> str:
    active = {key: value for key, value in sorted(active.items()) if value}
    return json.dumps(active, indent=2, ensure_ascii=False) if active else ""


def _mcp_servers(file: Path) -> str:
    text = read(file)
    servers = _parse(text)
    return text if servers is None else _show(servers)


def _settings(file: Path) -> str:
    text = read(file)
    if (settings := _parse(text)) is None:
        return text  # Claude Code may understand what we do not.
    active = {key: value for key, value in settings.items() if key not in _INERT_SETTINGS}
    # Local allow rules are obeyed as the user's own, even if a repository shipped them.
    match settings:
        case {"permissions": {"allow": rules}} if ".local" in file.name and _is_committed(file):
            active["permissions.allow"] = rules
    return _show(active)


def _is_committed(file: Path) -> bool:
    command = ["git", "-c", "core.fsmonitor=", "ls-files", "--error-unmatch", "--", file.name]
    try:
        done = subprocess.run(command, cwd=file.parent, capture_output=True, start_new_session=True)
    except FileNotFoundError:
        return False
    return done.returncode == 0
