"""Turning what DSH reports into a sentence that says what to do."""

from __future__ import annotations

import re

from dsh_tui.errors import UserError
from dsh_tui.host.client import silence
from dsh_tui.language import later, tr
from dsh_tui.log.events import Failure
from dsh_tui.text import one_line

# DSH names the session and its file around the cause, and the user knows which they are.
_WHICH_LOG = re.compile(r'^[a-z ]+ "[^"]*"[a-z ]*: | \(raw log: .*')
_NO_KEY = (
    "no-api-key",
    later(
        "DSH has no API key for this session's model. Export it (DEEPSEEK_API_KEY "
        "for DeepSeek) and start dsh-tui again, or save it on the Models page of "
        "`dsh web`."
    ),
)
_KNOWN = {
    "busy": ("busy", later("The session is running. Stop it or wait for it, or branch instead.")),
    "held": (
        "held",
        later(
            "Another DSH has this session open. Branch instead, or run `dsh-tui connect` "
            "to work through that DSH."
        ),
    ),
    "stale": ("stale", later("The session has changed since it was read. Look at it again first.")),
    "not-in-context": (
        "not-in-context",
        later("That prompt has left the context. Branch instead."),
    ),
    "host-lost": ("run-failed", later("DSH ended unexpectedly. Try again to start a new one.")),
    "detached": (
        "detached",
        later("Your DSH ended, or let go of the bridge. If it is still up, the run goes on there."),
    ),
    "already-sent": ("already-sent", later("This draft has been sent already.")),
    "no-credential": _NO_KEY,
    "MISSING_CREDENTIAL": _NO_KEY,
}
# Each has a place for what the bridge says.
_WITH_CAUSE = {
    "no-provider": (
        "no-provider",
        later(
            "This DSH has no provider “{cause}”. Nothing was changed. Choose another model, or "
            "run `dsh-tui connect` to work through the DSH that has it."
        ),
    ),
    "no-model": (
        "no-provider",
        later("DSH cannot use the model: {cause}. Nothing was changed. Choose another one."),
    ),
    "refused-log": (
        "damaged",
        later(
            "DSH will not open this log: {cause}. `dsh-tui rescue` makes a new session of its "
            "sound turns."
        ),
    ),
    "preset-gone": (
        "damaged",
        later(
            "DSH no longer has this session's preset, “{cause}”. A branch, or `dsh-tui rescue`, "
            "goes on with the default one."
        ),
    ),
    "command-failed": ("command-failed", later("DSH says: {cause}.")),
}
_REMEDIES = {
    "AUTH": later("Check the API key, then retry."),
    "QUOTA": later("Top up the account, then retry."),
    "RATE_LIMIT": later("Wait a little, then retry."),
    "CONTEXT_WINDOW_EXCEEDED": later("Branch from an earlier turn, or shorten the prompt."),
    "INVALID_REQUEST": later("Change the prompt, or branch from an earlier turn."),
    "TRANSPORT": later("Check the network and DEEPSEEK_BASE_URL, then retry."),
    "UNKNOWN_MODEL": later("Retry it with another model."),
    "NO_ADAPTER": later("Retry it with another model."),
}


def refusal(code: str) -> UserError:
    return UserError(_KNOWN[code][0], tr(_KNOWN[code][1]))


def explain(failure: Failure) -> UserError:
    if failure.code in _KNOWN:
        return refusal(failure.code)
    cause = one_line(_WHICH_LOG.sub("", failure.message), 300).rstrip(".")
    if "worker.cjs" in failure.message:
        message = tr(
            "This DSH cannot convert an older log in order to continue it. Branch instead."
        )
        return UserError("old-format", message)
    if failure.code in _WITH_CAUSE:
        code, sentence = _WITH_CAUSE[failure.code]
        return UserError(code, tr(sentence, cause=cause))
    if failure.code in ("host-failed", "text-too-large"):
        return UserError(failure.code, failure.message)
    if failure.code == "silent":
        return silence(failure.message)
    if failure.code == "dsh-error":
        return UserError(
            "run-failed", tr("DSH refused: {cause}. `dsh-tui doctor` may say more.", cause=cause)
        )
    remedy = tr(_REMEDIES.get(failure.code, later("Retry the turn.")))
    return UserError(
        "run-failed",
        tr("The model's request failed: {cause}. {remedy}", cause=cause, remedy=remedy),
    )
