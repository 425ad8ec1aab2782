"""How far long work has got, and cancelling it. The work only says what it goes through."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sized
from contextvars import ContextVar
from typing import TypeVar

from dsh_tui.i18n import tr

T = TypeVar("T")


class Meter:
    """`moved` is called at each step, in the work's thread. To cancel the work, it raises."""

    def __init__(self, moved: Callable[[], None]) -> None:
        self.moved = moved
        self.stages: list[_Stage] = []
        """The loops that are under way, the outermost first."""

    @property
    def share(self) -> float:
        share = 0.0
        for stage in self.stages[::-1]:
            share = (stage.done + share) / max(stage.total, 1)
        return min(share, 1)

    def __str__(self) -> str:
        return "".join(f"{tr(stage.what)} {self.share:.0%}" for stage in self.stages[:1])


class _Stage:
    def __init__(self, what: str, total: int) -> None:
        self.what, self.total, self.done = what, total, 0


METER: ContextVar[Meter | None] = ContextVar("meter", default=None)
"""What is told about the work of this thread, if anything is."""


def tracked(
    what: str, items: Iterable[T], total: int = 0, done: Callable[[T], int] | None = None
) -> Iterator[T]:
    """Yield items as a stage of the work. `done` is for a total that is not a count of items."""
    if (meter := METER.get()) is None:
        yield from items
        return
    meter.stages.append(stage := _Stage(what, len(items) if isinstance(items, Sized) else total))
    try:
        for number, item in enumerate(items, 1):
            meter.moved()
            yield item
            stage.done = done(item) if done else number
    finally:
        meter.stages.remove(stage)
