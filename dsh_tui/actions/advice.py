"""Turning what DSH reports into a sentence that says what to do."""

from __future__ import annotations

from dsh_tui.errors import UserError
from dsh_tui.log.events import Failure
from dsh_tui.text import one_line

_NO_KEY = (
    "no-api-key",
    "DSH has no API key for this session's model. Export it (DEEPSEEK_API_KEY for DeepSeek) and "
    "start dsh-tui again, or save it on the Models page of `dsh web`.",
)
_KNOWN = {
    "busy": ("busy", "The session is running. Stop it or wait for it, or branch instead."),
    "held": (
        "held",
        "Another DSH has this session open. Branch instead, or run `dsh-tui connect` to work "
        "through that DSH.",
    ),
    "stale": ("stale", "The session has changed since it was read. Look at it again first."),
    "not-in-context": ("not-in-context", "That prompt has left the context. Branch instead."),
    "host-lost": ("run-failed", "DSH ended unexpectedly. Try again to start a new one."),
    "detached": (
        "detached",
        "Your DSH ended, or let go of the bridge. If it is still up, the run goes on there.",
    ),
    "no-credential": _NO_KEY,
    "MISSING_CREDENTIAL": _NO_KEY,
}
_REMEDIES = {
    "AUTH": "Check the API key, then retry.",
    "QUOTA": "Top up the account, then retry.",
    "RATE_LIMIT": "Wait a little, then retry.",
    "CONTEXT_WINDOW_EXCEEDED": "Branch from an earlier turn, or shorten the prompt.",
    "INVALID_REQUEST": "Change the prompt, or branch from an earlier turn.",
    "TRANSPORT": "Check the network and DEEPSEEK_BASE_URL, then retry.",
    "UNKNOWN_MODEL": "Retry it with another model.",
    "NO_ADAPTER": "Retry it with another model.",
}


def refusal(code: str) -> UserError:
    return UserError(*_KNOWN[code])


def explain(failure: Failure) -> UserError:
    if failure.code in _KNOWN:
        return refusal(failure.code)
    cause = one_line(failure.message, 300).rstrip(".")
    if "worker.cjs" in failure.message:
        message = "This DSH cannot convert an older log in order to continue it. Branch instead."
        return UserError("old-format", message)
    if failure.code == "dsh-error":
        return UserError("run-failed", f"DSH refused: {cause}. `dsh-tui doctor` may say more.")
    remedy = _REMEDIES.get(failure.code, "Retry the turn.")
    return UserError("run-failed", f"The model's request failed: {cause}. {remedy}")
