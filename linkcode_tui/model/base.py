"""The base of every value that is stored or crosses a thread or a socket."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    """Immutable, so threads can share it. Unknown fields are ignored, so versions can talk."""

    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed. Their names are checked, but not their values."""
        copy = self.model_copy(update=changes)
        # This runs for each streamed word. An unknown name shows as one attribute too many.
        if len(copy.__dict__) != len(self.__dict__):
            unknown = ", ".join(sorted(changes.keys() - self.__dict__.keys()))
            raise TypeError(f"{type(self).__name__} has no field {unknown}")
        return copy
