"""The few commands for which a rule with `*` is offered, and the arguments that it then covers.

Nearly every program has an option that writes a file or runs another program, such as
`git diff --output`, `pytest --basetemp` or `go test -exec`. No list of those could be complete,
so each family lists its harmless options instead, and any other is asked about.
"""

import fnmatch
import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

from linkcode_tui.model.approvals.shell import has_patterns, simple_words
from linkcode_tui.model.text import path_within


class Family(NamedTuple):
    """Commands that start alike, and the options that leave them harmless."""

    commands: str
    """Separated by commas."""
    letters: str
    """Short options, which may be joined and followed by a number, as in `-xn4`."""
    options: str
    """Long options. One that is listed without a value may be given any."""
    launchers: str = ""
    """A pattern for what may come first. `npx pytest` would fetch an unrelated package."""
    operands: str = ".*"
    """A pattern for each argument that is no option."""
    is_inert: bool = False
    """No option of its writes or runs anything, so a file named like one does no harm."""


_PYTHON = (
    r"(?:(?:uv|poetry) run (?:(?:-q|--frozen|--locked|--no-sync) )*)?(?:python(?:3[.\d]*)? -m )?"
)
_NODE = r"(?:npx |pnpm exec )?"
_NODE_TESTS = (
    "--bail --ci --coverage --passWithNoTests --run --runInBand --silent --testNamePattern"
    " --testPathPattern --verbose --watch=false --watchAll=false"
)
# Given any other dotted name, such as `os.sync`, unittest imports it and calls it.
_TEST_NAMES = r"discover|[\w/]+\.py|(?:tests|test_\w+)(?:(?:\.\w+)*\.(?:test|\w*Test)\w*)?"
# These would switch off the option that ends the family's name, as in `tsc --noEmit false`.
_NO_SWITCH = r"(?i)(?!(?:false|null)\Z).*"
# Agents, editors and git take their settings and hooks from such places.
_PLAIN_PATH = r"(?i)(?!(?:.*/)?\.[^/]|.*(?:[*?^]|hook|husky|opencode\.json)).*"

FAMILIES = (
    Family(
        "pytest",
        "aAEfklmnqrsvx",
        "--co --collect-only --color --cov --cov-report=term --cov-report=term-missing --deselect"
        " --disable-warnings --durations --exitfirst --failed-first --ff --ignore --last-failed"
        " --lf --maxfail --no-cov --no-header --quiet --showlocals --tb --timeout --verbose",
        _PYTHON,
    ),
    Family(
        "unittest", "bfkqv", "--buffer --failfast --locals --quiet --verbose", _PYTHON, _TEST_NAMES
    ),
    Family("mypy", "mpv", "--ignore-missing-imports --pretty --show-error-codes --strict", _PYTHON),
    Family(
        "ruff check, ruff format --check, flake8",
        "qv",
        "--diff --exclude --ignore --no-cache --output-format --quiet --select --statistics",
        _PYTHON,
    ),
    Family("jest, vitest run", "it", _NODE_TESTS, _NODE),
    Family("npm test, npm run test, pnpm test, yarn test", "t", _NODE_TESTS),
    Family("eslint, prettier --check", "", "--ext --max-warnings --quiet", _NODE, _NO_SWITCH),
    Family("tsc --noEmit", "", "--pretty --skipLibCheck --strict", _NODE, _NO_SWITCH),
    Family(
        "npm run build, npm run lint, pnpm build, pnpm lint, pnpm run build, pnpm run lint,"
        " yarn build, yarn lint, yarn run build, yarn run lint",
        "s",
        "--if-present --mode=development --mode=production --quiet --silent --verbose",
        operands="",  # A script could take a path for the folder to empty and write to.
    ),
    Family(
        "cargo build, cargo check, cargo clippy, cargo test",
        "DWjpqv",
        "--all --all-features --all-targets --bin --doc --exact --features --lib --locked"
        " --no-default-features --no-fail-fast --no-run --nocapture --offline --package --quiet"
        " --release --test --test-threads --tests --verbose --workspace",
    ),
    Family(
        "go build, go test, go vet",
        "v",
        "-bench -benchmem -count -cover -failfast -json -race -run -short -tags -timeout",
    ),
    Family(
        "git blame, git diff, git log, git ls-files, git rev-parse, git show, git status",
        "GLMSUbnpsuvwz",
        "--abbrev-ref --all --author --branch --cached --check --color --date --decorate"
        " --diff-filter --exclude-standard --follow --format --graph --grep --ignored --max-count"
        " --name-only --name-status --no-color --no-merges --numstat --oneline --others --patch"
        " --porcelain --pretty --reverse --short --shortstat --show-toplevel --since --staged"
        " --stat --unified --until --untracked-files --word-diff",
    ),
    Family(
        "grep, rg",
        "ABCEFHSceghilnoqrtvw",
        "--color --count --exclude --exclude-dir --files --glob --ignore-case --include --type",
    ),
    Family(
        "cat, echo, head, ls, tail, wc", "AFRSacdehlnrtw", "--all --color --lines", is_inert=True
    ),
    Family("mkdir, touch", "pv", "--parents", operands=_PLAIN_PATH),
)


def family_of(words: Sequence[str]) -> tuple[Family, int] | None:
    """The family that the words start with, and how many of them name it."""
    # A quoted "git status" is one word, and so the name of some other program.
    line = "".join(f"{word.replace(' ', '_')} " for word in words)
    for family in FAMILIES:
        commands = family.commands.replace(", ", "|")
        if found := re.match(f"{family.launchers}(?:{commands}) ", line):
            return family, found[0].count(" ")
    return None


def routine_prefix(command: str, directory: str) -> tuple[str, ...]:
    """The words that name the command's family. Empty unless every argument is harmless."""
    words = simple_words(command) or []
    if (found := family_of(words)) is None:
        return ()
    family, length = found
    # The shell could expand a leading pattern to a file that is named like an option.
    may_expand = has_patterns(command) and not family.is_inert
    for before, word in itertools.pairwise(words[length - 1 :]):
        if may_expand and word.startswith(("*", "?", "^")):
            return ()
        is_filter = before == "-k" and "--" not in words  # as in `unittest -k slow`
        if not _is_harmless(word, family, directory, is_filter=is_filter):
            return ()
    return tuple(words[:length])


def _is_harmless(word: str, family: Family, directory: str, *, is_filter: bool) -> bool:
    if not word.startswith("-"):
        fits = is_filter or re.fullmatch(family.operands, path_within(word, directory))
        # Several programs read more options from `@file`, and zsh expands `=name` to a path.
        return bool(fits) and not word.startswith(("=", "@")) and _stays_in(directory, word)
    name, _, value = word.partition("=")
    if {name, word} & {"--", "--help", "--version", *family.options.split()}:
        return _stays_in(directory, value)
    return set(word[1:].rstrip("0123456789")) <= set(family.letters)


def _stays_in(directory: str, argument: str) -> bool:
    """Whether, taken as a path, it names nothing outside the directory or inside `.git`."""
    path = path_within(argument, directory)
    hidden = [part.lower() for part in path.split("/") if part.startswith(".")]
    leaves = any(fnmatch.fnmatch(name, part) for part in hidden for name in ("..", ".git"))
    return not leaves and not path.startswith(("/", "~"))
