"""numba decorators that cache compiled code, in the user's cache if the package is read-only."""

import os
from pathlib import Path

import numba

from mlcore.core.directories import get_cache_directory, is_writable

if "NUMBA_CACHE_DIR" not in os.environ and not is_writable(Path(__file__).parent / "__pycache__"):
    os.environ["NUMBA_CACHE_DIR"] = str(get_cache_directory() / "numba")
    numba.config.reload_config()  # type: ignore[no-untyped-call]

jit_cached = numba.njit(cache=True, nogil=True)
jit_cached_without_refcounts = numba.njit(  # type: ignore[call-overload]
    cache=True, nogil=True, error_model="numpy", _nrt=False, no_cfunc_wrapper=True
)
