"""What DSH's own configuration says about where it keeps things."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from dsh_tui.store.files import absolute

SESSIONS_ROW = "session-persistence-jsonl"
STORAGE_ROW = "storage-json"
_COMPUTED = object()


class Settings(NamedTuple):
    sessions: Path | None
    storages: Path | None
    compressed: bool | None
    doubt: str
    """Why the root of the sessions could not be worked out, if it could not."""


def read_settings(home: Path) -> Settings:
    """Read the web profile's patch file and then the home's, which overrides it."""
    values: dict[tuple[str, str], object] = {}
    doubt = ""
    for file in (home / "profiles/web/cordis.patch.yml", home / "cordis.patch.yml"):
        try:
            data = file.read_bytes()
            if SESSIONS_ROW.encode() in data or STORAGE_ROW.encode() in data:
                values |= _values(data)
        except OSError:
            continue
        except ValueError as error:
            doubt = f"{file} cannot be read ({error}). Name DSH's session root with --sessions."
    if values.get((SESSIONS_ROW, "root")) is _COMPUTED:
        doubt = "DSH's configuration computes its session root. Name it with --sessions."

    def root(row: str) -> Path | None:
        value = values.get((row, "root"))
        return absolute(value) if isinstance(value, str) else None

    compression = values.get((SESSIONS_ROW, "compression"))
    compressed = compression != "none" if isinstance(compression, str) else None
    return Settings(root(SESSIONS_ROW), root(STORAGE_ROW), compressed, doubt)


def _values(data: bytes) -> dict[tuple[str, str], object]:
    """Return the value of each setting of each row."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("tag:yaml.org,2002:js", lambda *_: _COMPUTED)
    try:
        rows = yaml.load(data, Loader)
    except yaml.YAMLError as error:
        raise ValueError(" ".join(str(error).split())) from error
    return {
        (str(row.get("id")), name): value
        for row in (rows if isinstance(rows, list) else ())
        if isinstance(row, dict) and isinstance(row.get("config"), dict)
        for name, value in row["config"].items()
    }
