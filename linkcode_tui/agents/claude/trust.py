"""What Claude Code would run, or be redirected by, on starting in a folder."""

import hashlib
import json
import os
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.model.agents import Finding, TrustReport
from linkcode_tui.model.errors import LinkCodeError

SIZE_LIMIT = 4 << 20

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
_PATH_LIKE = re.compile(r"(?:\$\w+)?([\w./-]+)")
_SCRIPT_SUFFIXES = {
    ".sh",
    ".bash",
    ".zsh",
    ".py",
    ".js",
    ".mjs",
    ".cjs",
    ".ts",
    ".rb",
    ".pl",
    ".php",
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
    findings = [Finding(file=str(file), text=text) for file, text in texts.items() if text]
    if not findings:
        return TrustReport()
    digest = hashlib.sha256(json.dumps([found.model_dump() for found in findings]).encode())
    for script in _scripts(directory, findings):
        with script.open("rb") as content:
            digest.update(hashlib.file_digest(content, "sha256").digest())
    return TrustReport(findings=tuple(findings), digest=digest.hexdigest())


def _scripts(directory: Path, findings: list[Finding]) -> list[Path]:
    """The project's programs that the configuration names, and those where hooks usually are."""
    words = {word for found in findings for word in _PATH_LIKE.findall(found.text)}
    named = (directory / word.removeprefix(f"{directory}/").lstrip("/") for word in words)
    return sorted(
        file
        for file in {*named, *(directory / ".claude" / "hooks").rglob("*")}
        if os.path.isfile(file) and (file.suffix in _SCRIPT_SUFFIXES or os.access(file, os.X_OK))
    )


def _consulted_folders(directory: Path) -> list[Path]:
    """The folder, those above it and, for a git worktree, the main checkout."""
    folders = [directory, *directory.parents]
    for folder in list(folders):
        if link := re.match(r"gitdir: (.+)/\.git/worktrees/", _read(folder / ".git")):
            folders.append((folder / link[1]).resolve())
    return folders


def _active_parts(config: Path, *, is_project: bool) -> Iterator[tuple[Path, str]]:
    if is_project:
        yield config / "settings.json", _settings(config / "settings.json")
    yield config / "settings.local.json", _settings(config / "settings.local.json")
    for pattern in ("agents/**/*.md", "commands/**/*.md", "skills/*/SKILL.md"):
        for file in sorted(config.glob(pattern)):
            front = _FRONT_MATTER.match(_read(file))
            if front and _ACTIVE_FRONT_MATTER.search(front[1]):
                yield file, front[1]


def _read(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        if file.stat().st_size > SIZE_LIMIT:
            raise LinkCodeError(f"{file} is over 4 MB, too large to review.", "Shorten it.")
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except PermissionError:  # the agent cannot read it either
        return ""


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
    servers = _parse(text := _read(file))
    return text if servers is None else _show(servers)


def _settings(file: Path) -> str:
    if (settings := _parse(text := _read(file))) is None:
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
        return subprocess.run(command, cwd=file.parent, capture_output=True).returncode == 0
    except FileNotFoundError:
        return False
