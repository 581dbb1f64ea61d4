"""Reads files that an agent may have made or named, and knows the names that files of secrets usually have."""

import os
from pathlib import Path

_NAMES = ("auth.json", "kubeconfig", "oauth_creds.json", "secret", "secrets", "shadow")
_STARTS = ("client_secret", "credentials", "id_", "secret.", "secrets.", "service-account", "serviceaccount")
_ENDINGS = (".env", ".jks", ".kdbx", ".key", ".keystore", ".p12", ".p8", ".pem", ".pfx", ".ppk")
_TERRAFORM_ENDINGS = (".tfstate", ".tfstate.backup", ".tfvars", ".tfvars.json")
# Every file beneath one of these counts.
_FOLDERS = (
    *(".aws", ".azure", ".docker", ".gnupg", ".kube", ".password-store", ".secrets", ".ssh", ".terraform.d"),
    *(f".config/{name}" for name in ("gcloud", "gh", "glab-cli", "op", "rclone", "sops")),
    "Library/Keychains",
)
# Code that deals with secrets has such names too.
_CODE = (".bash", ".cjs", ".go", ".java", ".js", ".mjs", ".py", ".rb", ".rs", ".sh", ".ts", ".tsx", ".zsh")


def is_secret(path: Path) -> bool:
    """Whether the file is probably one of secrets, as `client/src/secret_files.rs` has it."""
    name = path.name.lower()
    return (
        name.startswith((".env", ".dev.vars"))
        or name.endswith(_ENDINGS + _TERRAFORM_ENDINGS)
        or (not name.endswith(_CODE) and (name in _NAMES or name.startswith(_STARTS)))
        or any(f"/{folder}/" in str(path) for folder in _FOLDERS)
    )


def read_start(path: Path, limit: int) -> bytes:
    """The first bytes of a regular file. Anything else counts as not found, and cannot make this wait."""
    # Opening a device can itself have an effect.
    if not os.path.isfile(path):
        raise FileNotFoundError(path)
    # It may have become a pipe since.
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY), "rb") as file:
        return file.read(limit) or b""


def real(path: Path | None) -> Path | None:
    """With its links resolved, if it exists."""
    try:
        return path and Path(os.path.realpath(path, strict=True))
    except (OSError, ValueError):
        return None
