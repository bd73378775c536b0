"""Vector code against scalar code."""

import numba
import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from koshima.compiled import lane_math
from koshima.compiled.lanes import WIDTH, count_lanes, first_lane, last_lane, list_lanes, load, smallest, store, total
from koshima.compiled.records import pointer_to

vectors = arrays(float, WIDTH, elements=st.floats(-2, 2))


@numba.njit
def exp(values):
    lane_math.exp_in_place(pointer_to(values), len(values) // WIDTH)
    return values


@numba.njit
def log_and_atan(values):
    results = np.empty(len(values)), np.empty(len(values))
    for start in range(0, len(values), WIDTH):
        store(pointer_to(results[0]), start, lane_math.log(load(pointer_to(values), start)))
        store(pointer_to(results[1]), start, lane_math.atan(load(pointer_to(values), start)))
    return results


@numba.njit
def recur(keep, gain, carry):
    forward, backward = np.empty(WIDTH), np.empty(WIDTH)
    store(pointer_to(forward), 0, lane_math.recur_forward(load(pointer_to(keep), 0), load(pointer_to(gain), 0), carry))
    store(
        pointer_to(backward), 0, lane_math.recur_backward(load(pointer_to(keep), 0), load(pointer_to(gain), 0), carry)
    )
    return forward, backward


@numba.njit
def log_of_product(values):
    mantissa, exponent = lane_math.split_exponent(load(pointer_to(values), 0))
    return lane_math.log_of_product(mantissa, exponent)


@numba.njit
def read_mask(entries, mask):
    return list_lanes(pointer_to(entries), 2, 40, mask), count_lanes(mask), first_lane(mask | 256), last_lane(mask | 1)


@numba.njit
def reduced(values):
    return total(load(pointer_to(values), 0)), smallest(load(pointer_to(values), 0))


def test_every_mask():
    for mask in range(2**WIDTH):
        entries, lanes = np.full(WIDTH + 3, -1), [lane for lane in range(WIDTH) if mask & 2**lane]
        assert read_mask(entries, mask) == (2 + len(lanes), len(lanes), min(lanes, default=8), max(lanes, default=0))
        assert entries[: 2 + len(lanes)].tolist() == [-1, -1, *(40 + lane for lane in lanes)] and entries[-1] == -1


@given(vectors)
def test_reductions(values):
    summed, least = reduced(values)
    assert abs(summed - values.sum()) < 1e-14 and least == values.min()


def test_exp_is_within_a_few_ulp():
    x = np.concatenate([np.linspace(-708, 709, 400_000), np.linspace(-1, 1, 400_000)])
    assert (np.abs(exp(x.copy()) - np.exp(x)) <= 2 * np.spacing(np.exp(x))).all()


def test_log_and_atan_are_within_a_few_ulp():
    near_one = 1 + np.outer([-1, 1], np.geomspace(1e-16, 0.5, 100_000)).ravel()
    x = np.concatenate([np.geomspace(1e-300, 1e300, 200_000), np.linspace(0.01, 5, 400_000), near_one])
    for ours, exact in zip(log_and_atan(x), (np.log(x), np.arctan(x)), strict=True):
        assert (np.abs(ours - exact) <= 3 * np.spacing(np.abs(exact))).all()
    np.testing.assert_array_equal(log_and_atan(np.tile([0, np.inf], 4))[1], np.tile([0, np.pi / 2], 4))


def test_exp_at_the_edges():
    result = exp(np.array([0, -np.inf, -1e300, -746, -710, np.nan, 1e-300, -0.0]))
    np.testing.assert_array_equal(result, [1, 0, 0, 0, 0, np.nan, 1, 1])


@given(vectors, vectors, st.floats(-2, 2))
def test_recurrences(keep, gain, carry):
    for result, order in zip(recur(keep, gain, carry), (range(WIDTH), range(WIDTH)[::-1]), strict=True):
        value = carry
        for lane in order:
            value = keep[lane] * value + gain[lane]
            assert abs(result[lane] - value) < 1e-11


@given(arrays(float, WIDTH, elements=st.floats(1e-300, 1e300)))
def test_log_of_a_product_that_would_overflow(values):
    assert abs(log_of_product(values) - np.log(values).sum()) < 1e-10
