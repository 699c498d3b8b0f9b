"""What can go wrong, by what the caller can do about it."""


class WfError(Exception):
    """The base of this package's errors."""

    id: str | None = None
    """The input's id. To send the input again with it is always safe."""


class NoAnswer(WfError):
    """No answer came from wf, in any attempt. The input may have been carried out all the same."""


class InvalidWebhook(WfError):
    """The request is not a recent one that wf signed."""


class ApiError(WfError):
    """An error that wf answered with. `code` is one of those in docs/reference/api.md."""

    def __init__(
        self, status: int, code: str, message: str, session: str | None = None, retry_after: float | None = None
    ) -> None:
        super().__init__(status, code, message, session, retry_after)
        self.status = status
        self.code = code
        self.message = message
        self.session = session
        self.retry_after = retry_after

    def __str__(self) -> str:
        return f"{self.code}: {self.message}"


class InvalidInput(ApiError):
    """400: the input is malformed, or does not fit the workflow."""


class Unauthorized(ApiError):
    """401: the token is missing or wrong."""


class Forbidden(ApiError):
    """403: the token does not allow this."""


class NotFound(ApiError):
    """404: there is no such session."""


class Conflict(ApiError):
    """409: the id was used for something else, or the session has moved on."""


class TooLarge(ApiError):
    """413: the input is over a limit, or the session is full."""


class Busy(ApiError):
    """429: the worker had no room, or the token is over its rate."""


class ServerError(ApiError):
    """5xx: the worker could not do it."""


def class_of(status: int) -> type[ApiError]:
    if status >= 500:
        return ServerError
    known: dict[int, type[ApiError]] = {
        400: InvalidInput,
        401: Unauthorized,
        403: Forbidden,
        404: NotFound,
        409: Conflict,
        413: TooLarge,
        429: Busy,
    }
    return known.get(status, ApiError)
