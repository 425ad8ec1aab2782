"""The files that are never recorded or moved, whatever a project's ignore rules say."""

from __future__ import annotations

import fnmatch
import re

NAMES = (
    *(".env", ".env.*", "*.env", ".envrc", ".dev.vars", ".netrc", ".npmrc", ".pypirc", ".pgpass"),
    *(".git-credentials", ".htpasswd", "credentials.json", ".credentials.*", "secrets.json"),
    *("secrets.yaml", "secrets.yml", "secrets.toml", "*.tfstate", "*.tfstate.*", "*.kdbx"),
    *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk"),
    *("*.pem", "*.key", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
)
DIRECTORIES = frozenset({".git", ".ssh", ".aws", ".gnupg", ".kube"})
_NAMED = re.compile("|".join(map(fnmatch.translate, NAMES)))
_SAMPLES = (".example", ".sample", ".template", ".dist")


def is_secret(path: str) -> bool:
    """The path is relative to the project."""
    names = path.lower().split("/")
    if not DIRECTORIES.isdisjoint(names):
        return True
    return _NAMED.match(names[-1]) is not None and not names[-1].endswith(_SAMPLES)
