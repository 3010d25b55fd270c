"""Everything that `config.toml` can hold."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, StringConstraints, field_validator

from linkcode_tui.model.base import Value

Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=64)]
Command = Annotated[tuple[str, ...], Field(min_length=1)]
_AnyCase = BeforeValidator(lambda value: value.lower() if isinstance(value, str) else value)


class AgentSettings(Value):
    command: Command | None = Field(
        default=None,
        description="Program and arguments. Any name but a built-in one is an ACP agent",
    )
    api_key_variable: Annotated[str, StringConstraints(pattern=r"^[A-Za-z_]\w*$")] | None = Field(
        default=None, description="The variable in which it gets the API key saved in Settings"
    )


class EnvironmentSettings(Value):
    ssh: str = Field(description="The destination, as you would give it to `ssh`")
    linkcode: str = Field(default="linkcode", description="Where `linkcode` lives on that machine")

    @field_validator("ssh")
    @classmethod
    def _is_destination(cls, value: str) -> str:
        if value.startswith("-") or value.split() != [value]:
            raise ValueError("give one destination such as me@devbox; options go in ~/.ssh/config")
        return value


class Setup(Value):
    """How a worktree is prepared and checked. A repository's `.linkcode.toml` can hold it too."""

    copy_files: tuple[str, ...] | None = Field(
        default=None, description="Files or patterns to copy into a new worktree"
    )
    setup: str | None = Field(default=None, description="Shell command run in a new worktree")
    check: str | None = Field(default=None, description="Shell command that checks the work")

    @field_validator("copy_files")
    @classmethod
    def _stay_inside(cls, patterns: tuple[str, ...] | None) -> tuple[str, ...] | None:
        for path in map(PurePosixPath, patterns or ()):
            if path.is_absolute() or not path.parts or {"..", ".git"} & set(path.parts):
                raise ValueError(f"{path} is not a file inside the workspace")
        return patterns


class WorkspaceSettings(Setup):
    new_worktree: bool | None = Field(default=None, description="Start tasks in a new worktree")
    base_branch: str | None = Field(
        default=None, description="Base of new worktrees, in place of the current branch"
    )


class Settings(Value):
    theme: Annotated[Literal["dark", "light"], _AnyCase] = Field(
        default="dark", description="Theme"
    )
    ascii_glyphs: bool = Field(default=False, description="Status glyphs in plain ASCII")
    default_agent: str = Field(default="claude", description="Agent for new threads")
    alert: Annotated[Literal["bell", "notification", "none"], _AnyCase] = Field(
        default="bell", description="Alert when a thread needs you"
    )
    terminal_clipboard: bool = Field(
        default=False, description="The terminal takes copied text (OSC 52)"
    )
    stop_idle_minutes: float = Field(
        default=30, ge=0, le=525_600, description="Stop idle agents after, in minutes (0: never)"
    )
    settle_after_days: float = Field(
        default=3, ge=0, le=36_500, description="Settle inactive threads after, in days (0: never)"
    )
    settle_on_merge: bool = Field(default=True, description="Settle when the pull request merges")
    settle_on_close: bool = Field(default=True, description="Settle when the pull request closes")
    generate_titles: bool = Field(default=True, description="Have agents title new threads")
    group_by_workspace: bool = Field(default=False, description="Group threads by workspace")
    new_worktree: bool = Field(default=False, description="Start tasks in a new worktree")
    branch_prefix: str = Field(default="linkcode/", description="Start of worktree branch names")
    notify_command: Command | None = Field(
        default=None, description="Command run for alerts when no window is open"
    )
    agents: dict[Name, AgentSettings] = {}
    environments: dict[Name, EnvironmentSettings] = {}
    workspaces: dict[str, WorkspaceSettings] = {}
    keys: dict[str, str] = {}

    @field_validator("branch_prefix")
    @classmethod
    def _can_start_a_branch(cls, value: str) -> str:
        if not re.fullmatch(r"(\w[\w-]*[./])*(\w[\w-]*)?", value):
            raise ValueError("use letters, digits, - and /, such as agent/")
        return value
