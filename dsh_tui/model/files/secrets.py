"""The files that are never recorded or moved, whatever a project's ignore rules say."""

from __future__ import annotations

import fnmatch
import re

NAMES = (
    *(".env", ".env[._~-]*", "*.env", ".envrc", ".dev.vars", ".netrc", ".npmrc", ".pypirc"),
    *(".pgpass", ".git-credentials", ".htpasswd", "credentials.json", ".credentials.*"),
    *("secrets.json", "secrets.yaml", "secrets.yml", "secrets.toml", "kubeconfig", "*.kdbx"),
    *("service-account*.json", "client_secret*.json", "*.tfstate", "*.tfstate.*", "*.tfvars"),
    *("id_rsa*", "id_dsa*", "id_ecdsa*", "id_ed25519*"),
    *("*.pem", "*.key", "*.p8", "*.p12", "*.pfx", "*.ppk", "*.jks", "*.keystore"),
)
DIRECTORIES = frozenset({".git", ".ssh", ".aws", ".gnupg", ".kube"})
_NAMED = re.compile("|".join(map(fnmatch.translate, NAMES)))
_SAMPLES = (".example", ".sample", ".template", ".dist", ".pub")


def is_secret(path: str) -> bool:
    names = path.lower().split("/")
    if not DIRECTORIES.isdisjoint(names) or names[-2:] == [".docker", "config.json"]:
        return True
    return _NAMED.match(names[-1]) is not None and not names[-1].endswith(_SAMPLES)
