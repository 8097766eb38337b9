"""The rank of a true reply among scored candidates, the same in `eval` and over HTTP."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# Equal candidates can differ in the last bits with their place in a matrix product.
_TIE = 1e-4


def gold_rank(gold: float, others: NDArray[Any]) -> int:
    """1 is best. Ties count against the gold reply, and so does a score that is not a number."""
    return 1 + int(np.count_nonzero(~(others < gold - _TIE)))
