"""Turning what DSH reports into a sentence that says what to do."""

from __future__ import annotations

import re
from typing import cast

from dsh_tui.errors import ErrorCode, UserError
from dsh_tui.host.client import silence
from dsh_tui.i18n import N_, tr
from dsh_tui.log.events import Failure
from dsh_tui.text import one_line

# DSH names the session and its file around the cause, and the user knows which they are.
_WHICH_LOG = re.compile(r'^[a-z ]+ "[^"]*"[a-z ]*: | \(raw log: .*')
_NO_KEY: tuple[ErrorCode, str] = (
    "no-api-key",
    N_(
        "DSH has no API key for this session's model. Export it (DEEPSEEK_API_KEY "
        "for DeepSeek) and start dsh-tui again, or save it on the Models page of "
        "`dsh web`."
    ),
)
_KNOWN: dict[str, tuple[ErrorCode, str]] = {
    "busy": ("busy", N_("The session is running. Stop it or wait for it, or branch instead.")),
    "held": (
        "held",
        N_(
            "Another DSH has this session open. Branch instead, or run `dsh-tui connect` "
            "to work through that DSH."
        ),
    ),
    "stale": ("stale", N_("The session has changed since it was read. Look at it again first.")),
    "not-in-context": ("not-in-context", N_("That prompt has left the context. Branch instead.")),
    "host-lost": ("run-failed", N_("DSH ended unexpectedly. Try again to start a new one.")),
    "detached": (
        "detached",
        N_("Your DSH ended, or let go of the bridge. If it is still up, the run goes on there."),
    ),
    "already-sent": ("already-sent", N_("This draft has been sent already.")),
    "no-credential": _NO_KEY,
    "MISSING_CREDENTIAL": _NO_KEY,
    # These have a place for what the bridge says.
    "no-provider": (
        "no-provider",
        N_(
            "This DSH has no provider “{cause}”. Nothing was changed. Choose another model, or "
            "run `dsh-tui connect` to work through the DSH that has it."
        ),
    ),
    "no-model": (
        "no-provider",
        N_("DSH cannot use the model: {cause}. Nothing was changed. Choose another one."),
    ),
    "refused-log": (
        "damaged",
        N_(
            "DSH will not open this log: {cause}. `dsh-tui rescue` makes a new session of its "
            "sound turns."
        ),
    ),
    "preset-gone": (
        "damaged",
        N_(
            "DSH no longer has this session's preset, “{cause}”. A branch, or `dsh-tui rescue`, "
            "goes on with the default one."
        ),
    ),
    "command-failed": ("command-failed", N_("DSH says: {cause}.")),
    "dsh-error": ("run-failed", N_("DSH refused: {cause}. `dsh-tui doctor` may say more.")),
}
_REMEDIES = {
    "AUTH": N_("Check the API key, then retry."),
    "QUOTA": N_("Top up the account, then retry."),
    "RATE_LIMIT": N_("Wait a little, then retry."),
    "CONTEXT_WINDOW_EXCEEDED": N_("Branch from an earlier turn, or shorten the prompt."),
    "INVALID_REQUEST": N_("Change the prompt, or branch from an earlier turn."),
    "TRANSPORT": N_("Check the network and DEEPSEEK_BASE_URL, then retry."),
    "UNKNOWN_MODEL": N_("Retry it with another model."),
    "NO_ADAPTER": N_("Retry it with another model."),
}


def refusal(bridge_code: str, cause: str = "") -> UserError:
    code, sentence = _KNOWN[bridge_code]
    return UserError(code, tr(sentence, cause=cause))


def _of_move(code: str, message: str) -> UserError:
    """Our own worker has worded it, unless the bridge could not reach that."""
    keep = tr("--files keep runs on the files as they are.")
    if code == "no-recorder":
        message = tr(
            "The process that moves the files does not answer. Try again, or "
            "after an upgrade run `dsh-tui connect` again."
        )
        return UserError("host-failed", f"{message} {keep}")
    return UserError(cast(ErrorCode, code), f"{message} {keep}")


def explain(failure: Failure) -> UserError:
    if failure.code.startswith("files:"):
        return _of_move(failure.code.removeprefix("files:"), failure.message)
    cause = one_line(_WHICH_LOG.sub("", failure.message), 300).rstrip(".")
    if "worker.cjs" in failure.message:
        message = tr(
            "This DSH cannot convert an older log in order to continue it. Branch instead."
        )
        return UserError("old-format", message)
    if failure.code in _KNOWN:
        return refusal(failure.code, cause)
    if failure.code == "host-failed":
        return UserError("host-failed", failure.message)
    if failure.code == "text-too-large":
        return UserError("text-too-large", failure.message)
    if failure.code == "silent":
        return silence(failure.message)
    remedy = tr(_REMEDIES.get(failure.code, N_("Retry the turn.")))
    message = tr("The model's request failed: {cause}. {remedy}", cause=cause, remedy=remedy)
    return UserError("run-failed", message)
