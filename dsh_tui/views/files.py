"""What is said about moving files."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate

from dsh_tui.errors import UserError
from dsh_tui.i18n import N_, tr
from dsh_tui.model.files.obstacles import Obstacles
from dsh_tui.model.files.records import Record
from dsh_tui.text import count, one_line

_NAMED = 12
_LINE = 72
_TOLD = 60
_FLAWS = {
    "failed": N_("its checkpoint failed: {cause}"),
    "late": N_("its checkpoint was not ready in time"),
    "slow": N_("listing the project's files takes too long"),
    "too-many-files": N_("the project has too many files that git does not ignore"),
    "too-large": N_("the project has too much that git does not ignore"),
}

_OVERWRITE = N_("--files overwrite moves them anyway, and `dsh-tui checkout --undo` takes it back.")
_KEEP = N_("--files keep runs on the files as they are.")


class FilesUnsafe(UserError):  # noqa: N818
    """A move that needs a word from the user, or cannot be made now."""

    def __init__(self, message: str, obstacles: Obstacles) -> None:
        super().__init__("files-unsafe", message)
        self.obstacles = obstacles


def listed(paths: Sequence[str], most: int = _NAMED) -> str:
    more = " " + tr("and {n} more", n=len(paths) - most) if paths[most:] else ""
    return ", ".join(one_line(path, 200) for path in paths[:most]) + more


def few(paths: Sequence[str]) -> int:
    """Return how many of some files a line of the screen can name."""
    lengths = accumulate(len(path) + 2 for path in paths[:_NAMED])
    return max(1, sum(length <= _LINE for length in lengths))


def lines_changed(added: int, removed: int) -> str:
    return " ".join(f"{sign}{n}" for sign, n in (("+", added), ("−", removed)) if n)


def causes(obstacles: Obstacles, short: bool = False) -> list[str]:
    lines = []
    if obstacles.running:
        lines.append(tr("Another run is at work in this project."))
    if obstacles.jobs:
        lines.append(tr("A background job or subagent of a turn to be undone is still at work."))
    for paths, sentence in (
        (obstacles.conflicts, N_("Changed since, in a way that conflicts: {names}.")),
        (obstacles.committed, N_("Committed since: {names}.")),
        (obstacles.shared, N_("Perhaps changed by you or by another run: {names}.")),
    ):
        if paths:
            lines.append(tr(sentence, names=listed(paths, few(paths) if short else _NAMED)))
    return lines


def refusal(obstacles: Obstacles, of_run: bool = False) -> FilesUnsafe:
    choices = [tr("Stop it or wait for it.") if obstacles.is_live else tr(_OVERWRITE)]
    if of_run:
        choices.append(tr(_KEEP))
    return FilesUnsafe(
        " ".join([tr("No file was moved."), *causes(obstacles), *choices]), obstacles
    )


def without_options(message: str) -> str:
    """Return an error's message for the screen. From the bridge a refusal comes as text alone."""
    return message.replace(f" {tr(_OVERWRITE)}", "").replace(f" {tr(_KEEP)}", "")


def offer_to_connect() -> str:
    return tr("`dsh-tui connect` records the turns that you run in your own DSH too.")


def after_move(paths: Sequence[str], stuck: Sequence[str], short: bool = False) -> list[str]:
    """A `short` one leaves room on the screen for the key that undoes the move."""
    lines, most = [], few(paths or stuck) if short else _NAMED
    if paths:
        files = count(len(paths), "file")
        lines.append(tr("Moved {files}: {names}.", files=files, names=listed(paths, most)))
    if stuck:
        lines.append(tr("These could not be moved: {names}.", names=listed(stuck, most)))
    return lines


def would_move(paths: Sequence[str]) -> str:
    if not paths:
        return tr("No file needs to move.")
    return tr("This moves {files}: {names}.", files=count(len(paths), "file"), names=listed(paths))


def left_out(paths: Sequence[str]) -> str:
    return tr(
        "Not recorded, as ignored, secret, too large or outside the project: {names}.",
        names=listed(paths),
    )


def taken_back(paths: Sequence[str]) -> str:
    return tr(
        "Since the turns, these have been put back as they were: {names}.", names=listed(paths)
    )


def how_to_undo() -> str:
    return tr("`dsh-tui checkout --undo` takes the move back.")


def of_deleted_branches(paths: Sequence[str]) -> str:
    return tr("What a deleted branch changed stays: {names}.", names=listed(paths))


def ran_elsewhere(cwd: str) -> str:
    return tr("The source's turns ran in {cwd}, so what they changed is not undone here.", cwd=cwd)


def not_on_disk(paths: Sequence[str]) -> str:
    return tr(
        "A command moves no file, and these are not as this branch left them: {names}.",
        names=listed(paths),
    )


def why_missing(record: Record | None) -> str:
    """Say why a turn has no checkpoint, or nothing if none was tried."""
    if record is None:
        return ""
    if record.flaw:
        return tr(_FLAWS[record.flaw], cause=one_line(record.cause, 100).rstrip("."))
    return tr("its jobs were still at work") if record.after else tr("its checkpoint is not done")


def partial(turns: str, why: str) -> str:
    """`turns` is as "turns 2–4"."""
    if why:
        return tr(
            "Partial: what shell commands changed in {turns} may be missing, as {why}.",
            turns=turns,
            why=why,
        )
    return tr("Partial: what shell commands changed in {turns} was not recorded.", turns=turns)


def note_for_model(paths: Sequence[str]) -> str:
    """The model reads this, so it is not translated."""
    names = "".join(
        f"\n- {ascii(path) if not path.isprintable() else path}" for path in paths[:_TOLD]
    )
    more = f"\n- and {len(paths) - _TOLD} more" if paths[_TOLD:] else ""
    return (
        "These files of the project are not as this conversation left them, because another "
        f"branch of it has changed them. Read them again before you rely on them:{names}{more}"
    )
