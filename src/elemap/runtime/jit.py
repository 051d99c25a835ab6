"""The one way that kernels are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function, **options: Any) -> Function:
    """Compile `function` as a serial Numba kernel that releases the GIL, cached on disk.

    Kernels run in chunks on `runtime.threads`, never under `prange`, whose default threading
    layers abort under concurrent callers and after a fork. Numba's cache misses edits to a callee
    in another file and freezes globals, so kernels that call each other share a file and take
    their tables as arguments.
    """
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No cache folder is writable: compile in each process.
        return cast(Function, numba.njit(**options)(function))


def inner_kernel(function: Function) -> Function:
    """Compile a step of another kernel's hot loop. It is inlined, and may not allocate arrays.

    Counting references to its array arguments would take longer than its work, and threads
    would contend for the counts. It must never see NaN.
    """
    return kernel(function, forceinline=True, _nrt=False, fastmath={"nnan", "nsz", "contract"})


def fast_kernel(function: Function) -> Function:
    """Compile a kernel that never sees NaN or infinity, so that its min, max and sums vectorise.

    Division stays correctly rounded.
    """
    return kernel(function, fastmath={"nnan", "ninf", "nsz", "contract", "reassoc"})
