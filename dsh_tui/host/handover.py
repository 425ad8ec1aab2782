"""The moment at which a job leaves this process. From then on, cancelling does not stop it."""

from __future__ import annotations

from collections.abc import Callable
from contextvars import ContextVar

ON_HANDOVER: ContextVar[Callable[[], None]] = ContextVar("on_handover", default=lambda: None)
"""Whoever may cancel an action sets this, and it is called just before the job is sent."""
