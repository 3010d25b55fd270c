"""Building the report of what a folder would have an agent run."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from hashlib import file_digest, sha256
from pathlib import Path

from linkcode_tui.model.agents import Finding, TrustReport
from linkcode_tui.model.errors import LinkCodeError
from linkcode_tui.model.text import shorten

SIZE_LIMIT = 4 << 20
MOST_FILES = 2_000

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


def read(file: Path) -> str:
    try:
        if not file.is_file():
            return ""
        if file.stat().st_size > SIZE_LIMIT:
            raise LinkCodeError(f"{file} is over 4 MB, too large to review.", "Shorten it.")
        return file.read_text(encoding="utf-8-sig", errors="replace")
    except PermissionError:  # The agent cannot read it either.
        return ""


def report_of(
    directory: Path, texts: Mapping[Path, str], scripts: Iterable[Path] = ()
) -> TrustReport:
    """The digest also covers `scripts`, and the project's programs that the texts name."""
    active = {str(file): text for file, text in texts.items() if text.strip()}
    if not active:
        return TrustReport()
    digest = sha256(json.dumps(active).encode())
    parts = {
        f"{Path(file).name}:{sha256(text.encode()).hexdigest()}" for file, text in active.items()
    }
    words = {word for text in active.values() for word in _PATH_LIKE.findall(text)}
    named = (directory / word.removeprefix(f"{directory}/").lstrip("/") for word in words)
    for file in sorted({*named, *scripts}):
        if os.path.isfile(file) and (file.suffix in _SCRIPT_SUFFIXES or os.access(file, os.X_OK)):
            with file.open("rb") as content:
                script = file_digest(content, "sha256")
            digest.update(script.digest())
            parts.add(f"{file.name}:{script.hexdigest()}")
    findings = tuple(Finding(file=file, text=shorten(text)) for file, text in active.items())
    return TrustReport(findings=findings, digest=digest.hexdigest(), parts=frozenset(parts))


def combined(reports: Iterable[TrustReport]) -> TrustReport:
    if not (active := [report for report in reports if report.digest]):
        return TrustReport()
    return TrustReport(
        findings=tuple(dict.fromkeys(found for report in active for found in report.findings)),
        digest=sha256(" ".join(report.digest for report in active).encode()).hexdigest(),
        parts=frozenset(part for report in active for part in report.parts),
    )


def inspect_files(directory: str, patterns: Iterable[str], own: Iterable[Path]) -> TrustReport:
    """Whole files, in the folder and above it. Those in the user's `own` folders need no trust."""
    start, exempt = Path(directory), [folder.resolve() for folder in own]
    files = [
        file
        for folder in (start, *start.parents)
        for pattern in patterns
        for file in sorted(folder.glob(pattern))
        if "node_modules" not in file.relative_to(folder).parts
        and not any(file.is_relative_to(folder) for folder in exempt)
    ]
    if len(files) > MOST_FILES:
        raise LinkCodeError(f"{directory} has too much agent configuration to review.", "Prune it.")
    return report_of(start, {file: read(file) for file in files})
