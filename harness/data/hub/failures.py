"""The Hub client's exceptions as messages that name the cause and the remedy."""

from collections.abc import Iterator
from contextlib import contextmanager

from huggingface_hub import errors, get_token
from huggingface_hub.utils import httpx  # type: ignore[attr-defined]

from harness.errors import InputError

LOG_IN = "Run `hf auth login` or set HF_TOKEN"


class UnreachableError(InputError):
    """The Hub gave no answer, so a cached one may stand in."""


class NoRevisionError(InputError):
    """The repository exists, but not the branch, tag or commit."""


@contextmanager
def explained(place: str) -> Iterator[None]:
    try:
        yield
    # Uploads and Xet transfers report failure with the built-in types.
    except (httpx.HTTPError, OSError, RuntimeError, ValueError) as error:
        # Not chained: the client's exceptions can quote the request's headers.
        raise _explain(place, error) from None


def _explain(place: str, error: BaseException) -> InputError:
    match error:
        case errors.RevisionNotFoundError():
            return NoRevisionError(f"{place}: no such revision. After the @, name a version, a branch or a commit.")
        case errors.GatedRepoError():
            return InputError(f"{place}: is gated. Ask for access on its page. {LOG_IN} for that account.")
        case errors.RepositoryNotFoundError():
            return InputError(f"{place}: no such data set, or it is private. Check the name. {LOG_IN} if it is yours.")
        case errors.HfHubHTTPError():
            return _refusal(place, error)
        case errors.OfflineModeIsEnabled():
            return UnreachableError(f"{place}: needs the Hub, but offline mode is on. Unset HF_HUB_OFFLINE.")
        case httpx.LocalProtocolError() | UnicodeEncodeError():
            return InputError(f"{place}: the token has characters that cannot be sent. {LOG_IN} again.")
        case httpx.TransportError() | ConnectionError():
            return UnreachableError(
                f"{place}: the connection to the Hub failed ({type(error).__name__}). "
                "Check the network, the proxy and HF_ENDPOINT, and run the command again."
            )
        case RuntimeError() | errors.LocalEntryNotFoundError() if error.__cause__:
            return _explain(place, error.__cause__)
    return InputError(f"{place}: {_quotable(str(error))}. Once that is put right, run the command again.")


def _refusal(place: str, error: errors.HfHubHTTPError) -> InputError:
    status = error.response.status_code
    answer = f"{status} {_quotable(error.server_message or error.response.reason_phrase)}"
    if status == 401:
        return InputError(f"{place}: the Hub does not accept the token ({answer}). {LOG_IN} with a valid one.")
    if status == 403:
        return InputError(
            f"{place}: the token has no permission ({answer}). {LOG_IN} with one that has; a push needs write access."
        )
    if status == 429 or status >= 500:
        return UnreachableError(f"{place}: the Hub is busy or down ({answer}). Run the command again later.")
    return InputError(f"{place}: the Hub refused ({answer}). Once that is put right, run the command again.")


def _quotable(text: str) -> str:
    token = get_token()
    return " ".join((text.replace(token, "***") if token else text).split())[:500].rstrip(".")
