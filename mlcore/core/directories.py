"""The cache directories of mlcore and its tools, even if the home directory is read-only."""

import getpass
import os
from pathlib import Path
lazy import tempfile

lazy from platformdirs import user_cache_path

from mlcore.core.errors import MlcoreError

_CACHE_VARIABLES = (
    "XDG_CACHE_HOME", "XDG_DATA_HOME", "XDG_RUNTIME_DIR", "IPYTHONDIR", "MPLCONFIGDIR",
    "JUPYTER_RUNTIME_DIR", "DENO_DIR",
)  # fmt: skip


def is_writable(directory: Path) -> bool:
    """Return whether a file can be created in `directory`, which is created if necessary."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=directory).close()
    except OSError:
        return False
    return True


def get_cache_directory() -> Path:
    """Return `MLCORE_CACHE`, else the user's cache if it is writable, else a temporary one."""
    if override := os.environ.get("MLCORE_CACHE"):
        return Path(override).resolve()
    default = user_cache_path("mlcore").resolve()
    return default if is_writable(default) else get_fallback_home() / "mlcore"


def get_fallback_home() -> Path:
    """Return a temporary directory that is private to this user, since programs run from it.

    Raises:
        MlcoreError: If it exists and another user owns it or can access it.
    """
    user = os.getuid() if hasattr(os, "getuid") else getpass.getuser()
    directory = Path(tempfile.gettempdir(), f"mlcore-home-{user}")
    directory.mkdir(mode=0o700, exist_ok=True)
    status = directory.lstat()
    if hasattr(os, "getuid") and (status.st_uid != user or status.st_mode & 0o077):
        raise MlcoreError(
            f"{directory} has owner {status.st_uid} and mode {status.st_mode & 0o777:o}; expected "
            f"owner {user} and mode 700. Set MLCORE_CACHE to a directory of your own."
        )
    return directory.resolve()


def get_cache_variables() -> dict[str, str]:
    """Return the variables that redirect the tools' caches, if the user's cache is read-only."""
    if is_writable(user_cache_path()):
        return {}
    return dict.fromkeys(_CACHE_VARIABLES, str(get_fallback_home()))
