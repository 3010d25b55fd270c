"""Reading shell commands, cautiously: when in doubt, a command is not simple."""

import re
import shlex

# Words made of plain characters and of quotes in which the shell expands nothing.
_SIMPLE = re.compile(r"""(?:[\w \t@%+=:,./~*?^-]|'[^'\n]*'|"[^"$`\\!\n]*")++""")
_QUOTED = re.compile(r"""(['"]).*?\1""")
_ERRORS_MOVED = re.compile(r"[ \t]2>(?:&1|/dev/null)\Z")
_WRAPPER = re.compile(r"\s*(?:\S*/env\s+)?(?:\S*/)?(?:ba|z|da|k|fi)?sh\s+(?:-l\s+)?-[il]*c\s+")


def simple_words(command: str) -> list[str] | None:
    """The words of one plain command. None if it chains, substitutes or redirects to a file."""
    command = _ERRORS_MOVED.sub("", command.strip(" \t\n"))
    return shlex.split(command) if _SIMPLE.fullmatch(command) else None


def has_patterns(command: str) -> bool:
    """Whether the shell could replace a word of this simple command with names of files."""
    return any(mark in _QUOTED.sub("", command) for mark in "*?^")


def unwrap(command: str, directory: str) -> str:
    """For summaries only: drop `bash -lc '…'` and a `cd` to where the thread already is."""
    if wrapper := _WRAPPER.match(command):
        try:
            [command] = shlex.split(command[wrapper.end() :])
        except ValueError:
            return command
    for spelling in (directory, f"'{directory}'", f'"{directory}"'):
        command = command.removeprefix(f"cd {spelling} && ")
    return command
