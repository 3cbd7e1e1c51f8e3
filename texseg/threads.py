"""Keep BLAS on one thread: its sums then do not depend on the machine's cores, which tiles and workers fill."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, ParamSpec, TypeVar

from threadpoolctl import ThreadpoolController

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (SciPy has a BLAS of its own, which is found only once it is loaded)

    return ThreadpoolController()


def one_blas_thread(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    @wraps(function)
    def limited(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        with _controller().limit(limits=1):
            return function(*args, **kwargs)

    return limited
