"""Medians of 16 neighbouring 5x5 windows at once, by sorting networks."""

from typing import Any

from numba import njit

from mepipe.motion.lanes import maximum, minimum


@njit(inline="always")
def _order(a: Any, b: Any) -> Any:
    return minimum(a, b), maximum(a, b)


@njit(forceinline=True)
def sort5(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    """Five vectors, sorted lane by lane."""
    a, b = _order(a, b)
    d, e = _order(d, e)
    c, e = _order(c, e)
    c, d = _order(c, d)
    a, d = _order(a, d)
    a, c = _order(a, c)
    b, e = _order(b, e)
    b, d = _order(b, d)
    b, c = _order(b, c)
    return a, b, c, d, e


@njit(forceinline=True)
def median_of_sorted(r0: Any, r1: Any, r2: Any, r3: Any, r4: Any) -> Any:
    """The median of a 5x5 table whose rows and columns are both sorted.

    It is the median of three: the largest value of the diagonal before the middle one, the
    middle diagonal's median, and the smallest of the diagonal after it.
    """
    low = maximum(maximum(r0[3], r1[2]), maximum(r2[1], r3[0]))
    middle = sort5(r0[4], r1[3], r2[2], r3[1], r4[0])[2]
    high = minimum(minimum(r1[4], r2[3]), minimum(r3[2], r4[1]))
    low, high = _order(low, high)
    return maximum(low, minimum(middle, high))
