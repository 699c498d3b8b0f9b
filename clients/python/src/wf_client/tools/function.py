"""A function as a tool: its arguments, its result, and the ways in which it can end."""

import inspect
from collections.abc import Callable
from datetime import timedelta
from typing import Any, NewType, get_type_hints

from pydantic import TypeAdapter, ValidationError
from starlette.concurrency import run_in_threadpool

from .. import _json
from ..models import Duration

IdempotencyKey = NewType("IdempotencyKey", str)
"""A write's parameter of this type gets the key, to store with the effect or to pass on to a payment service."""


class Refused(Exception):
    """The answer is no, and nothing was done. The flow takes its `refused` edge."""


class Failed(Exception):
    """It did not work, and certainly nothing was done. wf tries again, and then takes the `failed` edge."""


class Function:
    def __init__(self, function: Callable[..., object], is_write: bool) -> None:
        self.name = function.__name__
        self.is_write = is_write
        self._function = function
        self._signature = inspect.signature(function)
        self._types: dict[str, TypeAdapter[Any]] = {}
        self._key_parameters: list[str] = []
        hints = get_type_hints(function, include_extras=True)
        for name, parameter in self._signature.parameters.items():
            if name not in hints or parameter.kind not in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY):
                raise TypeError(f"`{name}` of the tool `{self.name}` has to be a named parameter with a type")
            if hints[name] is IdempotencyKey:
                if not is_write:
                    raise TypeError(f"`{self.name}` is a read, and so has no idempotency key")
                self._key_parameters.append(name)
            elif hints[name] is timedelta:
                self._types[name] = TypeAdapter(Duration)
            else:
                self._types[name] = TypeAdapter(hints[name])

    def arguments(self, given: object, key: str | None) -> dict[str, object]:
        """Raises `Failed` if the workflow and the function disagree, which is no refusal of the customer."""
        if self.is_write != (key is not None):
            kind = "write, but came without" if self.is_write else "read, but came with"
            raise Failed(f"`{self.name}` is a {kind} an Idempotency-Key")
        if not isinstance(given, dict):
            raise Failed("the body is not a JSON object")
        arguments: dict[str, object] = dict.fromkeys(self._key_parameters, key)
        for name, value in given.items():
            if name not in self._types:
                raise Failed(f"`{self.name}` has no argument `{name}`")
            try:
                arguments[name] = self._types[name].validate_python(value)
            except ValidationError as error:
                # The error's own text would quote the value.
                raise Failed(f"`{name}` of `{self.name}`: {error.errors()[0]['msg']}") from None
        try:
            self._signature.bind(**arguments)
        except TypeError as error:
            raise Failed(f"`{self.name}`: {error}") from None
        return arguments

    async def call(self, arguments: dict[str, object]) -> bytes:
        # An async function only makes its coroutine in the thread, and runs here.
        result = await run_in_threadpool(lambda: self._function(**arguments))
        return _json.dumps(await result if inspect.isawaitable(result) else result)
