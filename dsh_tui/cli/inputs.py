"""The text that a command is given."""

from __future__ import annotations

import sys

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr

MAX_INPUT = 16 << 20


def text_option(value: str | None) -> str | None:
    """Return the text of `--text`, where - stands for standard input."""
    if value is None:
        return None
    try:
        if value != "-":
            # Bytes that are not UTF-8 reach us as lone surrogates, which do not encode.
            return value.encode().decode()
        data = sys.stdin.buffer.read(MAX_INPUT + 1)
        if len(data) > MAX_INPUT:
            message = tr("Standard input is over {n} MB.", n=MAX_INPUT >> 20)
            raise UserError("text-too-large", message)
        return data.decode()
    except OSError as error:
        message = tr("Cannot read standard input: {why}.", why=error.strerror)
        raise UserError("bad-text", message) from error
    except UnicodeError as error:
        message = tr("The text is not UTF-8 ({error}). Save it as UTF-8.", error=error)
        raise UserError("bad-text", message) from error
