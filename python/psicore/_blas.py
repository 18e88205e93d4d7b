"""SciPy's BLAS, lent to the core, and the hold on its threads."""

import os
import threading
from collections.abc import Callable
from contextlib import ExitStack
from itertools import product

import scipy
from scipy.linalg import cython_blas
from threadpoolctl import LibController, ThreadpoolController

_BUILD = scipy.show_config(mode="dicts")["Build Dependencies"]["blas"]
ILP64 = bool(_BUILD.get("cython blas ilp64", False))
DESCRIPTION = f"{_BUILD['name']} {_BUILD['version']}, {64 if ILP64 else 32}-bit integers, via SciPy"


def capsule(routine: str) -> object:
    return cython_blas.__pyx_capi__[routine]


def _setter(library: LibController) -> Callable[[int], object]:
    """threadpoolctl lets only one Python thread set OpenBLAS's count, and ignores the others; but
    any thread may be our first or last holder. So OpenBLAS's own routine is called."""
    for prefix, suffix in product(("", "scipy_"), ("", "64_")):
        if routine := getattr(library.dynlib, f"{prefix}openblas_set_num_threads{suffix}", None):
            return routine
    return library.set_num_threads


class _OneThread:
    """Holds NumPy's and SciPy's BLAS at one thread for as long as anyone needs that.

    Idle BLAS workers spin on the cores that OpenMP wants, and their number changes the bits.
    The setting belongs to the whole process, so holders are counted.
    """

    def __init__(self) -> None:
        libraries = ThreadpoolController().select(user_api="blas").lib_controllers
        self._counts = [(library.get_num_threads, _setter(library)) for library in libraries]
        self._restore = ExitStack()
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._restore.close()
        self._lock = threading.Lock()
        self._holders = 0

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                for get_count, set_count in self._counts:
                    self._restore.callback(set_count, get_count())
                    set_count(1)
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders = max(self._holders - 1, 0)  # a fork forgets the holders
            if self._holders == 0:
                self._restore.close()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()


one_thread = _OneThread()
