"""The one exception that users see."""


class LinkCodeError(Exception):
    """A cause in plain words and the next step. Tracebacks go to the log instead."""

    def __init__(self, message: str, hint: str = "") -> None:
        super().__init__(f"{message} {hint}".strip())
        self.message = message
        self.hint = hint


class Untrusted(LinkCodeError):
    """The folder has agent configuration that the user has not accepted."""


class Rejected(LinkCodeError):
    """The agent would not take a model, effort or policy."""


class NeedsInterrupt(Rejected):
    """The agent takes this value only between turns, so `interrupt_and_select` can set it."""


class HistoryMissing(LinkCodeError):
    """The agent cannot continue the conversation that it was asked to resume."""


class OpenElsewhere(LinkCodeError):
    """Another process is writing to the conversation."""


class DirectoryGone(LinkCodeError):
    """The thread's directory no longer exists."""


class Disconnected(LinkCodeError):
    """The other end went away, so the call may or may not have taken effect."""


class HostStalled(Disconnected):
    """The host's process exists but does not answer, so trying again at once is of no use."""


class Outdated(LinkCodeError):
    """The host lacks an operation that this client has."""

    def __init__(
        self,
        message: str = "The LinkCode that runs these threads is too old for this.",
        hint: str = "Upgrade it, let its agents finish, and close its windows.",
    ) -> None:
        super().__init__(message, hint)


def error_named(kind: str, message: str, hint: str) -> LinkCodeError:
    """Rebuild an error that crossed a socket."""
    kinds = [LinkCodeError]
    for known in kinds:
        if known.__name__ == kind:
            return known(message, hint)
        kinds += known.__subclasses__()
    return LinkCodeError(message, hint)
