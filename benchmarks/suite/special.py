"""The special functions: time, memory and error."""

import psicore as pc

from .special_inputs import TABULATED, arguments, errors


class Speed:
    params = (pc.special.__all__,)
    param_names = ("function",)

    def setup(self, name: str) -> None:
        self.function, self.arguments = getattr(pc.special, name), arguments(100_000)[name]

    def time_100000(self, name: str) -> None:
        self.function(*self.arguments)

    peakmem_100000 = time_100000


class Error:
    params = (TABULATED,)
    param_names = ("function",)
    unit = "ULP"

    def track_worst(self, name: str) -> float:
        return errors(name, getattr(pc.special, name))[-1]
