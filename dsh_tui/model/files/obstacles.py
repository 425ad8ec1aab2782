"""Why a move is not made without a word from the user."""

from __future__ import annotations

from dataclasses import dataclass, field


@dataclass
class Obstacles:
    conflicts: list[str] = field(default_factory=list)
    committed: list[str] = field(default_factory=list)
    shared: list[str] = field(default_factory=list)
    """Files that changed while another turn or a long job was at work, so perhaps by them."""
    running: bool = False
    """Whether another run is at work in the project."""
    jobs: bool = False
    """Whether a job or a subagent of a turn that is to be undone is."""

    @property
    def is_live(self) -> bool:
        return self.running or self.jobs

    def stop(self, overwrite: bool = False) -> bool:
        return self.is_live or (
            not overwrite and any((self.conflicts, self.committed, self.shared))
        )
