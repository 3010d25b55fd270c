"""Which files in a checkout git would run, or obey, at its next command. Everything here blocks."""

import fnmatch
import os
import re
from collections.abc import Iterator
from pathlib import Path

from linkcode_tui.git.program import ask

MOST_FOLLOWED = 100
LARGEST_FOLLOWED = 256 << 10

# Hook managers' files, which count even before the manager is installed.
_HOOK_CONFIGURATION = (
    *(".pre-commit-*.y*ml", "prek.toml", ".husky*", "husky.config.*", ".githooks", ".git-hooks"),
    *("lefthook*", ".lefthook*", ".lintstagedrc*", "lint-staged.config.*", ".overcommit.yml"),
    *(".simple-git-hooks*", "simple-git-hooks.*", ".commitlintrc*", "commitlint.config.*"),
)
_OBEYED = (
    *_HOOK_CONFIGURATION,
    ".git",
    ".gitattributes",
    ".gitconfig",
    ".gitmodules",
    ".lfsconfig",
)
# What a program that a hook names takes its commands from.
_COMMAND_FILES = {
    **dict.fromkeys(("npm", "npx", "yarn", "pnpm", "bun", "lint-staged"), ("package.json",)),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
}
_PROGRAM_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php"}
_SCRIPT_SUFFIXES = {"", ".sh", ".bash", ".zsh", *_PROGRAM_SUFFIXES}
_WORD = re.compile(r"(?:\$\w+)?([\w./@+-]+)")


def has_hook_name(place: Path) -> bool:
    return any(fnmatch.fnmatch(part.lower(), name) for part in place.parts for name in _OBEYED)


def _settings(top: str) -> list[tuple[Path, str, str]]:
    """Each with the file that sets it. Those on our own command line turn hooks off."""
    listing = (ask(top, "config", "--list", "--show-origin", "-z") or "").split("\0")
    return [
        (Path(top, origin.removeprefix("file:")), *setting.partition("\n")[::2])
        for origin, setting in zip(listing[::2], listing[1::2], strict=False)
        if origin.startswith("file:")
    ]


def _hooks_folder(top: str, repository: str, settings: list[tuple[Path, str, str]]) -> Path:
    chosen = [value for _, key, value in settings if key == "core.hookspath"]
    return (
        Path(top, os.path.expanduser(chosen[-1])) if chosen else Path(repository, "hooks")
    ).resolve()


def hook_named(name: str, top: str, repository: str) -> str | None:
    file = _hooks_folder(top, repository, _settings(top)) / name
    return str(file) if file.is_file() and os.access(file, os.X_OK) else None


def would_run(top: str, repository: str, file: Path) -> bool:
    """Whether it is a hook, a file of git's configuration, or a script that one of those names."""
    settings = _settings(top)
    hooks, sources, words = _hooks_folder(top, repository, settings), set[Path](), list[str]()
    for source, key, value in settings:
        sources.add(source)
        if re.fullmatch(r"include(if\..*)?\.path", key):  # perhaps of a file yet to be made
            sources.add(source.parent / os.path.expanduser(value))
        elif not key.startswith(("branch.", "remote.", "user.", "submodule.")):
            words += _WORD.findall(value)
    if file.is_relative_to(hooks) and hooks != Path(top):
        return True
    if file in {source.resolve() for source in sources}:
        return True
    installed = [it for it in hooks.glob("*") if not it.suffix and os.access(it, os.X_OK)]
    patterns = (*_HOOK_CONFIGURATION, ".husky/*")
    managed = [found for pattern in patterns for found in Path(top).glob(pattern)]
    named = [it for it in _named(Path(top), hooks, words) if it.is_relative_to(top)]
    return file in _reached_from(Path(top), [*installed, *managed, *named])


def _named(top: Path, folder: Path, words: list[str]) -> Iterator[Path]:
    """A word may start from the top, or from the folder of the file that holds it."""
    for word in dict.fromkeys(words):
        yield from (top / name for name in _COMMAND_FILES.get(word, ()))
        for start in (top, folder, Path("/")) if word.startswith("/") else (top, folder):
            found = start / word.lstrip("/")
            if found.suffix in _SCRIPT_SUFFIXES or os.access(found, os.X_OK):
                yield found


def _reached_from(top: Path, pending: list[Path]) -> set[Path]:
    reached: set[Path] = set()
    followed = 0
    while pending:
        file = Path(os.path.realpath(pending.pop(0)))
        if file in reached:
            continue
        reached.add(file)
        if file.suffix in _PROGRAM_SUFFIXES:  # what it imports is the project's own code
            continue
        try:
            if (
                followed < MOST_FOLLOWED
                and file.stat().st_size < LARGEST_FOLLOWED
                and file.is_file()
            ):
                followed += 1
                named = _named(top, file.parent, _WORD.findall(file.read_text("latin-1")))
                if any(file.name in names for names in _COMMAND_FILES.values()):
                    named = (it for it in named if it.suffix == ".sh" or os.access(it, os.X_OK))
                pending += [it for it in named if it.is_relative_to(top)]
        except OSError:
            continue
    return reached
