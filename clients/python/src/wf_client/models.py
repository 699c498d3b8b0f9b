"""What wf answers with. Fields that are not named here are kept, in `model_extra`."""

import re
from datetime import datetime, timedelta
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter

T = TypeVar("T")

Kind = Literal["request", "slot", "confirm", "choice", "approval", "signal", "operator", "person"]
Status = Literal["idle", "waiting", "approval", "person", "operator", "writing", "reading", "signal", "damaged"]


def _duration(value: object) -> object:
    parts = isinstance(value, str) and re.fullmatch(r"(-?)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?", value)
    if not parts or not any(parts.groups()[1:]):
        return value
    days, hours, minutes, seconds = (int(part or 0) for part in parts.groups()[1:])
    return timedelta(days=days, hours=hours, minutes=minutes, seconds=seconds) * (-1 if parts[1] else 1)


Duration = Annotated[timedelta, BeforeValidator(_duration)]
"""A `timedelta` that is read from wf's form, such as "1h30m"."""


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="allow")


class Option(_Model):
    value: Any
    label: str


class Expects(_Model):
    """What a session waits for."""

    kind: Kind
    slot: str | None = None
    json_schema: dict[str, Any] | None = Field(default=None, alias="schema")
    options: list[Option] = []
    labels: list[str] = []
    request: str | None = None
    signal: str | None = None
    deadline: datetime | None = None

    @property
    def takes_several(self) -> bool:
        """Whether several of the options can be chosen at once."""
        return self.json_schema is not None and self.json_schema.get("type") == "array"

    def choosing(self, *options: Option) -> dict[str, Any]:
        """The typed input that picks these options."""
        if not options or any(option not in self.options for option in options):
            raise ValueError("choose among the options of this turn")
        if len(options) > 1 and not self.takes_several:
            raise ValueError("this question takes only one option")
        if self.slot is None:
            return {"start": options[0].value}
        values = [option.value for option in options]
        return {"fill": {self.slot: values if self.takes_several else values[0]}}


class Ended(_Model):
    """A flow that has finished."""

    flow: str
    outcome: str
    result: Any = None

    def result_as(self, shape: type[T]) -> T:
        """The result as a dataclass, a model or any other type. Declare money as `Decimal`."""
        return TypeAdapter(shape).validate_python(self.result)


class Request(_Model):
    """A pending approval, or a write whose outcome is unknown."""

    id: str
    kind: Kind
    tool: str
    args: Any
    role: str | None = None
    deadline: datetime | None = None
    key: str | None = None

    def args_as(self, shape: type[T]) -> T:
        """The arguments as a dataclass, a model or any other type. Declare money as `Decimal`."""
        return TypeAdapter(shape).validate_python(self.args)


class Call(_Model):
    tool: str
    args: Any
    outcome: Literal["ok", "refused", "failed", "unknown"]
    result: Any = None
    key: str | None = None
    error: str | None = None


class Turn(_Model):
    session: str
    id: str | None = None
    turn: int
    say: list[str]
    listing: int | None = None
    """The index of the entry of `say` that only lists the options."""
    from_person: bool = False
    refused: str | None = None
    data: list[Any] = []
    flow: str | None = None
    state: str | None = None
    expects: Expects
    ended: list[Ended] = []
    # Only operators get these.
    slots: dict[str, Any] = {}
    calls: list[Call] = []
    requests: list[Request] = []
    handoff: str | None = None

    @property
    def say_without_listing(self) -> list[str]:
        """What to show beside buttons for the options."""
        return [text for index, text in enumerate(self.say) if index != self.listing]


class Message(_Model):
    """One entry of a transcript: a text, a typed input, or data that a state showed."""

    turn: int
    at: datetime | None = None
    sender: Literal["user", "wf", "person"] = Field(alias="from")
    id: str | None = None
    text: str | None = None
    typed: dict[str, Any] | None = None
    data: Any = None
    listing: bool = False


class Transcript(_Model):
    """One page of messages. `turn` and `expects` are the session's latest."""

    session: str
    messages: list[Message]
    next: int | None = None
    turn: int
    expects: Expects


class Summary(_Model):
    """Where a session stands."""

    session: str
    status: Status
    workflow: str | None = None
    version: str | None = None
    flow: str | None = None
    state: str | None = None
    turn: int | None = None
    updated: datetime | None = None
    requests: list[Request] = []


class SessionList(_Model):
    sessions: list[Summary]
    next: int | None = None


class Created(_Model):
    session: str
    token: str
    turn: Turn


class Accepted(_Model):
    session: str
    id: str
