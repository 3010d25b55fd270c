"""Always-allow rules: which one to offer for a request, and what it then covers."""

import re
import shlex
import uuid

from pydantic import Field

from linkcode_tui.model.base import Value
from linkcode_tui.model.requests import Access
from linkcode_tui.model.shell import simple_words

# Their arguments decide what runs or what is destroyed, so a rule names the whole command.
_EXACT_ONLY = re.compile(
    r"(?:ba|z|da|k|fi|c|tc)?sh|(?:python|pypy|perl|ruby|php|lua)[\d.]*|node|deno|bun|npx|bunx|uvx"
    r"|sudo|doas|su|env|eval|exec|command|builtin|source|\.|time|timeout|nohup|nice|setsid|stdbuf"
    r"|watch|xargs|parallel|find|[gm]?awk|sed|ssh|scp|rsync|curl|wget|nc|tar|busybox"
    r"|rm|rmdir|mv|cp|ln|tee|dd|shred|truncate|chmod|chown|kill|pkill|killall"
)
# Too different from one subcommand to the next to be allowed as a whole.
_NEEDS_SUBCOMMAND = re.compile(
    r"git|gh|npm|pnpm|yarn|pip3?|uv|poetry|cargo|go|make|just|docker|podman|kubectl|helm"
    r"|terraform|aws|gcloud|az|systemctl|apt|apt-get|brew"
)
# One more option turns most other git subcommands into something that loses work.
_HARMLESS_GIT = {"add", "blame", "commit", "diff", "fetch", "log", "ls-files", "show", "status"}
_DESTRUCTIVE = {"clean", "delete", "destroy", "down", "drop", "prune", "publish", "push", "reset"}
_TAKES_NO_SUBCOMMAND = {"cat", "echo", "ls", "mkdir", "mypy", "pytest", "touch"}
_RUNS_NEXT_WORD = {"run", "exec", "dlx", "x", "tool", "compose"}
_SUBCOMMAND = re.compile(r"[a-z][a-z0-9:-]*")


class Rule(Value):
    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    access: Access
    prefix: tuple[str, ...] = ()
    """Leading words of the commands covered. Empty if only the exact subject is."""
    agent: str
    directory: str
    thread_id: str | None
    """None once it is widened to the workspace."""

    @property
    def label(self) -> str:
        if not self.access.is_command:
            return f"{self.access.tool} {self.access.subject}".strip()
        return f'"{shlex.join(self.prefix)} *"' if self.prefix else f'"{self.access.subject}"'

    def covers(self, access: Access) -> bool:
        if not self.prefix:
            return access == self.access
        if not access.is_command or access.tool != self.access.tool:
            return False
        words = simple_words(access.subject) or []
        return tuple(words[: len(self.prefix)]) == self.prefix


def prefix_for(access: Access) -> tuple[str, ...]:
    """The leading words that a rule made from this request would allow."""
    words = simple_words(access.subject) if access.is_command else None
    if not words or re.search(r"[=*?]", words[0]):
        return ()
    program = words[0].rpartition("/")[2]
    if _EXACT_ONLY.fullmatch(program):
        return ()
    if program in _TAKES_NO_SUBCOMMAND:
        return (words[0],)
    if program == "git" and not _HARMLESS_GIT.intersection(words[1:2]):
        return ()
    length = 1
    while length < len(words) and _SUBCOMMAND.fullmatch(words[length]):
        length += 1
        if words[length - 1] not in _RUNS_NEXT_WORD:
            break
    last = words[length - 1]
    if last in _RUNS_NEXT_WORD | _DESTRUCTIVE or _EXACT_ONLY.fullmatch(last):
        return ()
    return () if length == 1 and _NEEDS_SUBCOMMAND.fullmatch(program) else tuple(words[:length])
