"""Always-allow rules: which one to offer for a request, and what it then covers."""

import re
import shlex
import uuid
from collections.abc import Iterator, Sequence
from typing import Self

from pydantic import Field

from linkcode_tui.model.approvals.requests import ROUTINE_EDITS, Access, Choice
from linkcode_tui.model.approvals.routine import family_of, routine_prefix
from linkcode_tui.model.approvals.shell import simple_words
from linkcode_tui.model.base import Value
from linkcode_tui.model.errors import LinkCodeError

# A longer rule is not repeated in a choice, which points at the request above it instead.
LONGEST_LABEL = 100

_PLAIN_RUN = "Run"


class Rule(Value):
    """Something that the user has allowed for good."""

    id: str = Field(default_factory=lambda: uuid.uuid4().hex[:12])
    access: Access
    prefix: tuple[str, ...] = ()
    """Leading words of the commands covered. Empty if only the exact subject is."""
    confirmed: bool = False
    """The user chose to allow any arguments, and not only those known to be harmless."""
    agent: str
    directory: str
    thread_id: str | None
    """None once it is widened to the workspace."""

    @property
    def pattern(self) -> str:
        """The rule as the user would type it."""
        if self.access.is_command:
            return f"{shlex.join(self.prefix)} *" if self.prefix else self.access.subject
        arguments = "*" if self.confirmed or self.is_dormant else self.access.arguments or ""
        parts = self.access.tool, self.access.subject, re.sub(r"\n *", " ", arguments)
        return " ".join(filter(None, parts))

    @property
    def label(self) -> str:
        """All of the rule, however long."""
        if not self.access.is_command:
            return self.pattern
        looks_wild = not self.prefix and "*" in self.pattern
        label = f'exactly "{self.pattern}"' if looks_wild else f'"{self.pattern}"'
        return label if self.access.tool == _PLAIN_RUN else f"{label} ({self.access.tool})"

    @property
    def is_dormant(self) -> bool:
        """Whether it is a wildcard that only version 0.1 offered, and so covers nothing yet."""
        access = self.access
        if self.confirmed:
            return False
        if access.is_command:
            return bool(self.prefix) and family_of(self.prefix) is None
        return not access.subject and access.arguments is None and access != ROUTINE_EDITS

    def covers(self, access: Access, directory: str) -> bool:
        """`directory` is where the asking thread works."""
        if not self.prefix:
            return self.access == (access.but(arguments=None) if self.confirmed else access)
        if not access.is_command or access.tool != self.access.tool:
            return False
        words = simple_words(access.subject) or []
        if tuple(words[: len(self.prefix)]) != self.prefix:
            return False
        return self.confirmed or (not self.is_dormant and bool(prefix_for(access, directory)))

    def awaits_confirmation_for(self, access: Access, directory: str) -> bool:
        """Whether it was stored as a wildcard, and would cover this once confirmed."""
        is_held_back = self.is_dormant or not (self.prefix or self.covers(access, directory))
        return is_held_back and self.but(confirmed=True).covers(access, directory)

    def edited(self, pattern: str, directory: str) -> Self:
        """This rule on offer as the user rewrote it. It must still cover its request."""
        access, pattern = self.access, pattern.strip(" \t\n")
        if pattern == self.pattern:
            return self
        if not access.is_command:
            if (whole := self._for_any_arguments()) and pattern == whole.pattern:
                return whole
            hint = f'Use "{whole.pattern}", or no pattern.' if whole else "Give no pattern."
            raise LinkCodeError("That pattern does not fit this request.", hint)
        if pattern == access.subject.strip(" \t\n"):
            return self.but(prefix=())
        rule = self.but(prefix=_prefix_in(pattern, access.subject))
        # Narrowing `pytest *` to `pytest tests *` must not let in options that it kept out.
        return rule if rule.covers(access, directory) else rule.but(confirmed=True)

    def _for_any_arguments(self) -> Self | None:
        if self.access.arguments is None:
            return None
        return self.but(access=self.access.but(arguments=None), confirmed=True)

    def choice(self) -> Choice:
        """The choice that saves this rule. Its label is never a part of the rule."""
        label = self.label
        if len(label) > LONGEST_LABEL or "\n" in label:
            is_wild = self.prefix or self.confirmed
            label = f'"{self.pattern}", run as above,' if is_wild else "exactly this request"
        scope = "this thread" if self.thread_id else "the whole workspace"
        return Choice(decision="always", label=f"Allow {label} for {scope}")

    def other_choices(self, earlier: Sequence[Self]) -> Iterator[Choice]:
        """What may be saved in place of this rule on offer, given the dormant ones that fit."""
        if self.access.is_command and simple_words(self.access.subject):
            label = "Edit the rule, then allow"
            yield Choice(decision="always", label=label, pattern=self.pattern, edits_pattern=True)
        for rule in earlier[:1]:
            rule = rule.but(confirmed=True)
            label = f"{rule.choice().label}, as you did before"
            yield Choice(decision="always", label=label, pattern=rule.pattern)
        if not earlier and (whole := self._for_any_arguments()):
            yield whole.choice().but(pattern=whole.pattern)


def prefix_for(access: Access, directory: str) -> tuple[str, ...]:
    """The leading words that the rule on offer allows. Empty for that exact request."""
    return routine_prefix(access.subject, directory) if access.is_command else ()


def check_pattern(pattern: str, command: str) -> None:
    """Refuse, with the reason, a pattern that could not be saved for this command."""
    if (pattern := pattern.strip(" \t\n")) != command.strip(" \t\n"):
        _prefix_in(pattern, command)


def _prefix_in(pattern: str, command: str) -> tuple[str, ...]:
    if not (asked := simple_words(command)):
        raise LinkCodeError(
            "A pattern covers only plain commands, with no chain, redirect or substitution.",
            "This one can only be allowed exactly.",
        )
    example = f'Give its first words and then *, as in "{shlex.join(asked[:3])} *".'
    if pattern == "*":
        raise LinkCodeError("That pattern would allow every command.", example)
    start = pattern.removesuffix(" *")
    prefix = simple_words(start)
    if not prefix or ("*" in start and prefix != asked[: len(prefix)]):
        raise LinkCodeError("A pattern is plain words, with one * as the last of them.", example)
    if start == pattern or prefix != asked[: len(prefix)]:
        raise LinkCodeError("That pattern does not cover this command.", example)
    return tuple(prefix)
