"""The user's config.toml. It is theirs, and is never written."""

from __future__ import annotations

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import platformdirs

from dsh_tui.errors import UserError
from dsh_tui.i18n import tr

NAME = "dsh-turns"
CHOICES = {
    "files": ("auto", "keep", "overwrite"),
    "theme": ("dark", "light", "terminal"),
    "language": ("auto", "en", "zh"),
}
_MAX_BYTES = 1 << 20


class Config(NamedTuple):
    theme: str = "dark"
    language: str = "auto"
    ascii: bool = False
    mouse: bool = True
    dsh: str = ""
    profile: str = "web"
    files: str = "auto"
    record: bool = True
    keys: Mapping[str, tuple[str, ...]] = {}
    path: Path | None = None
    text: str = ""

    def error(self, name: str, problem: str, table: str = "") -> UserError:
        """Return an error that names the line on which something is set."""
        lines = list(enumerate(self.text.split("\n"), 1))
        start = next((n for n, line in lines if table and table in line.split("#")[0].lower()), 1)
        setting = re.compile(
            rf"(?:[^#]*?[{{,.\[])?\s*['\"]?\s*{re.escape(name)}['\"]?\s*[=\].]", re.IGNORECASE
        )
        line = next((n for n, text in lines[start - 1 :] if setting.match(text)), start)
        message = tr("{path}, line {line}: {problem}", path=self.path, line=line, problem=problem)
        return _bad(message)


def _bad(message: str) -> UserError:
    return UserError("bad-config", message)


def config_path() -> Path:
    return platformdirs.user_config_path(NAME) / "config.toml"


def read_config(path: Path) -> Config:
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(_MAX_BYTES + 1)
    except (FileNotFoundError, NotADirectoryError):
        return Config(path=path)
    except UnicodeError as error:
        raise _bad(tr("{path} is not UTF-8. Save it as UTF-8.", path=path)) from error
    except OSError as error:
        raise _bad(tr("Cannot read {path}: {why}.", path=path, why=error.strerror)) from error
    if len(text) > _MAX_BYTES:
        raise _bad(tr("{path} is over 1 MB.", path=path))
    import tomllib

    try:
        table = tomllib.loads(text + "\n")
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise _bad(tr("{path} is not TOML: {error}.", path=path, error=error)) from error
    config = Config(path=path, text=text)
    return config._replace(**dict(_setting(config, *pair) for pair in table.items()))


def _setting(config: Config, written: str, value: Any) -> tuple[str, Any]:
    name, names = written.strip().lower(), Config._fields[:-2]
    if name not in names:
        known = ", ".join(names)
        problem = tr("There is no setting {written!r}, only {names}.", written=written, names=known)
        raise config.error(written, problem)
    default = Config._field_defaults[name]
    if name == "keys" and isinstance(value, dict):
        return name, {each.strip().lower(): _keys(config, each, value[each]) for each in value}
    if name == "keys":
        raise config.error(written, tr("Keys go below a line that reads [keys]."))
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise config.error(written, tr("{name} is true or false, without quotes.", name=name))
        return name, value
    if not isinstance(value, str):
        raise config.error(written, tr("{name} is text, in quotes.", name=name))
    if name not in CHOICES:
        return name, value.strip() or default
    # A language may be written as its locale is: zh_CN or zh-Hans.
    if (word := re.split("[_-]", normalize("NFKC", value).strip().lower())[0]) not in CHOICES[name]:
        known = ", ".join(CHOICES[name])
        problem = tr(
            "{name} is one of {names}, not {value!r}.", name=name, names=known, value=value
        )
        raise config.error(written, problem)
    return name, word


def _keys(config: Config, name: str, value: Any) -> tuple[str, ...]:
    keys = value if isinstance(value, list) else [value]
    if not keys or not all(isinstance(key, str) and key for key in keys):
        problem = tr("{name} is a key in quotes, or a list of them.", name=name)
        raise config.error(name, problem, "keys")
    return tuple(keys)
