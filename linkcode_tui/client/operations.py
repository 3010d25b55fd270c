"""The `Environment` interface as data, and stand-ins that forward its calls."""

import functools
import inspect
from collections.abc import Awaitable, Callable
from typing import Any, cast, get_type_hints

from pydantic import TypeAdapter

from linkcode_tui.client.environment import Environment
from linkcode_tui.wire.lines import Json

OPERATIONS = {
    name: method
    for name, method in inspect.getmembers(Environment, inspect.iscoroutinefunction)
    if not name.startswith("_")
}

Call = Callable[[str, Json], Awaitable[Any]]
"""Carries out an operation, given its name and its arguments by name."""


@functools.cache
def _codec(operation: str, parameter: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(OPERATIONS[operation])[parameter])


def encode(operation: str, parameter: str, value: object) -> Any:
    """A value as JSON data. The result of an operation is its parameter `return`."""
    # Most fields of thousands of threads are defaults. Items need theirs, to tell their kind.
    is_sparse = operation == "threads_by_id"
    return _codec(operation, parameter).dump_python(value, mode="json", exclude_defaults=is_sparse)


def decode(operation: str, parameter: str, data: object) -> Any:
    return _codec(operation, parameter).validate_python(data)


def forwarding(call: Call) -> Environment:
    """Something with all of `Environment`'s operations, which hands each to `call`."""

    class Forwarder:
        def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
            if name not in OPERATIONS:
                raise AttributeError(name)
            parameters = list(inspect.signature(OPERATIONS[name]).parameters)[1:]

            async def forward(*values: object, **named: object) -> Any:
                return await call(name, dict(zip(parameters, values, strict=False)) | named)

            setattr(self, name, forward)
            return forward

    return cast(Environment, Forwarder())
