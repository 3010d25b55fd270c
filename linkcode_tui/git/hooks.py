"""Which files in a checkout git would run, or obey, at its next command. Everything here blocks."""

import fnmatch
import itertools
import os
import re
from pathlib import Path

from linkcode_tui.git.program import ask
from linkcode_tui.wire.lines import decode_line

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
# Programs that a hook may name, with the files that they take their commands from.
_COMMAND_FILES = {
    **dict.fromkeys(("npm", "npx", "yarn", "pnpm", "bun", "lint-staged"), ("package.json",)),
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "tox": ("tox.ini",),
    "nox": ("noxfile.py",),
}
_PROGRAM_SUFFIXES = {".py", ".js", ".mjs", ".cjs", ".ts", ".rb", ".pl", ".php"}
_SCRIPT_SUFFIXES = {"", ".sh", ".bash", ".zsh", *_PROGRAM_SUFFIXES}
_WORD = re.compile(r"(?:\$\w+)?([\w./@+*-]+)")
_PACKAGE_COMMANDS = ("scripts", "lint-staged", "husky", "simple-git-hooks")
# A key that holds a command, with the lines that are indented below it.
_YAML_COMMAND = re.compile(
    r"(?m)^( *)(- )?(?:entry|run|script|args|command):.*(?:\n\1(?(2)  ) +.*)*"
)


def has_hook_name(place: Path) -> bool:
    return any(fnmatch.fnmatch(part.lower(), name) for part in place.parts for name in _OBEYED)


def _settings(top: str) -> list[tuple[Path, str, str]]:
    """The file, key and value of each. Those that we pass to turn hooks off are left out."""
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
    hooks = _hooks_folder(top, repository, settings)
    sources: set[Path] = set()
    words: list[str] = []
    for source, key, value in settings:
        sources.add(source)
        if re.fullmatch(r"include(if\..*)?\.path", key):  # The file need not exist yet.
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
    reach = _Reach(Path(top))
    reach.follow([*installed, *managed, *reach.named_by(hooks, words)])
    return reach.includes(file)


class _Reach:
    """The scripts that hooks lead to, as far as their text tells."""

    def __init__(self, top: Path) -> None:
        self._top = top
        self._files: set[Path] = set()
        self._patterns: set[str] = set()
        """For names that may stand in any folder, and for files that a loop would pick up."""

    def includes(self, file: Path) -> bool:
        return file in self._files or any(map(file.match, self._patterns))

    def follow(self, pending: list[Path]) -> None:
        followed = 0
        while pending:
            if (file := Path(os.path.realpath(pending.pop(0)))) in self._files:
                continue
            self._files.add(file)
            # A program is not followed further, since what it imports is the project's own code.
            if followed < MOST_FOLLOWED and file.suffix not in _PROGRAM_SUFFIXES:
                words = _WORD.findall(_commands_in(file))
                if words:
                    followed += 1
                pending += self.named_by(file.parent, words)

    def named_by(self, folder: Path, words: list[str]) -> list[Path]:
        """A word may start from the top, from the folder of its file, or from one that it names."""
        changed_to = (self._top / it for word, it in itertools.pairwise(words) if word == "cd")
        starts, found = {self._top, folder, *changed_to}, []
        for word in dict.fromkeys(words):
            self._patterns.update(_COMMAND_FILES.get(word, ()))
            if word.isalpha():
                self._patterns.update([f"{word}.config.*[jt]s", f".{word}rc.*js"])
            if "*" in word and "/" in word.strip("*/") and Path(word).suffix in ("", ".sh"):
                self._patterns.add(word.lstrip("./"))
            names = (word.lstrip("/"), *_COMMAND_FILES.get(word, ()))
            places = [start / name for start in starts for name in names] + [Path("/", word)]
            found += [it for it in places if it.is_relative_to(self._top) and _may_run(it)]
        return found


def _may_run(file: Path) -> bool:
    is_script = file.suffix in _SCRIPT_SUFFIXES or os.access(file, os.X_OK)
    return is_script or any(file.name in names for names in _COMMAND_FILES.values())


def _commands_in(file: Path) -> str:
    """Only the commands, since configuration also names files that are checked or excluded."""
    try:
        if not file.is_file() or file.stat().st_size > LARGEST_FOLLOWED:
            return ""
        text = file.read_text("utf-8-sig", "replace")
    except OSError:
        return ""
    if file.name == "package.json":
        package = decode_line(text) or {}
        return repr([package.get(key) for key in _PACKAGE_COMMANDS])
    if file.suffix in (".yml", ".yaml"):
        return "\n".join(found[0] for found in _YAML_COMMAND.finditer(text))
    if file.name in _COMMAND_FILES["make"]:  # Only recipes, as rules name every source file.
        return "\n".join(line for line in text.split("\n") if line.startswith("\t"))
    return text
