"""SciPy's BLAS, lent to the core, and the hold on its threads."""

import os
import threading
from contextlib import ExitStack

import scipy
from scipy.linalg import cython_blas
from threadpoolctl import ThreadpoolController

_BUILD = scipy.show_config(mode="dicts")["Build Dependencies"]["blas"]
ILP64 = bool(_BUILD.get("cython blas ilp64", False))
DESCRIPTION = f"{_BUILD['name']} {_BUILD['version']}, {64 if ILP64 else 32}-bit integers, via SciPy"


def capsule(routine: str) -> object:
    return cython_blas.__pyx_capi__[routine]


class _OneThread:
    """Holds NumPy's and SciPy's BLAS at one thread for as long as anyone needs that.

    Idle BLAS workers spin on the cores that OpenMP wants, and their number changes the bits.
    The setting belongs to the whole process, so holders are counted.
    """

    def __init__(self) -> None:
        self._libraries = ThreadpoolController().select(user_api="blas")
        self._limits = ExitStack()
        self._reset()
        os.register_at_fork(after_in_child=self._reset)

    def _reset(self) -> None:
        self._limits.close()
        self._lock = threading.Lock()
        self._holders = 0

    def acquire(self) -> None:
        with self._lock:
            if self._holders == 0:
                self._limits.enter_context(self._libraries.limit(limits=1))
            self._holders += 1

    def release(self) -> None:
        with self._lock:
            self._holders = max(self._holders - 1, 0)  # a fork forgets the holders
            if self._holders == 0:
                self._limits.close()

    def __enter__(self) -> None:
        self.acquire()

    def __exit__(self, *exception: object) -> None:
        self.release()


one_thread = _OneThread()
