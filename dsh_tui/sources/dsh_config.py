"""What DSH's own configuration says about where it keeps things."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple

from dsh_tui.disk import content
from dsh_tui.i18n import tr
from dsh_tui.userdata.files import absolute

SESSIONS_ROW = "session-persistence-jsonl"
STORAGE_ROW = "storage-json"
PATCH_FILE = "cordis.patch.yml"
_EDITS_ROW = "message-edit"
_COMPUTED = object()


class DshConfig(NamedTuple):
    sessions: Path | None
    storages: Path | None
    compressed: bool | None
    doubt: str
    """Why the root of the sessions could not be worked out, if it could not."""
    edits: Path
    """The rewrites of the plugin dsh-message-edit."""
    edits_apply: bool


def read_dsh_config(home: Path, profile: str) -> DshConfig:
    """Read a profile's patch file and then the home's, which overrides it."""
    values: dict[tuple[str, str], object] = {}
    doubt = ""
    for file in (home / "profiles" / profile / PATCH_FILE, home / PATCH_FILE):
        try:
            for row, config in configs_in(file, (SESSIONS_ROW, STORAGE_ROW, _EDITS_ROW)):
                values |= {(row, name): value for name, value in config.items()}
        except ValueError as error:
            doubt = tr(
                "{file} cannot be read ({error}). Name DSH's session root with --sessions.",
                file=file,
                error=error,
            )
    if values.get((SESSIONS_ROW, "root")) is _COMPUTED:
        doubt = tr("DSH's configuration computes its session root. Name it with --sessions.")

    def root(row: str, name: str = "root") -> Path | None:
        value = values.get((row, name))
        return absolute(value) if isinstance(value, str) and value.strip() else None

    compression = values.get((SESSIONS_ROW, "compression"))
    compressed = compression != "none" if isinstance(compression, str) else None
    edits = (root(_EDITS_ROW, "dataDir") or home / _EDITS_ROW) / "edits.json"
    apply = all(values.get((_EDITS_ROW, name), True) for name in ("enabled", "rewriteInContext"))
    return DshConfig(root(SESSIONS_ROW), root(STORAGE_ROW), compressed, doubt, edits, apply)


def parse_patch(data: bytes | str) -> object:
    """Return a patch file's value, without working out its JavaScript, or raise ValueError."""
    import yaml

    class Loader(yaml.SafeLoader):
        pass

    Loader.add_constructor("tag:yaml.org,2002:js", lambda *_: _COMPUTED)
    try:
        return yaml.load(data, Loader)
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(" ".join(str(error).split())) from error


def rows_of(patch: object) -> list[dict[str, Any]]:
    """Return the rows that a patch changes or inserts."""
    rows = [row for row in patch if isinstance(row, dict)] if isinstance(patch, list) else []
    inserted = (row["insert"] for row in rows if isinstance(row.get("insert"), list))
    return [row for group in inserted for row in group if isinstance(row, dict)] + rows


def configs_in(file: Path, ids: tuple[str, ...]) -> list[tuple[str, dict[str, Any]]]:
    """Return the id and settings of those rows, if the file can be read, or raise ValueError."""
    data = content(file)
    # As a rule this saves importing the parser.
    rows = rows_of(parse_patch(data)) if any(each.encode() in data for each in ids) else []
    wanted = (row for row in rows if row.get("id") in ids)
    return [(row["id"], row["config"]) for row in wanted if isinstance(row.get("config"), dict)]
