"""Random numbers: eight SFC64 generators side by side, and the distributions of new theories."""

import math

import numpy as np

from koshima.compiled.jit import inline, routine
from koshima.compiled.lane_math import atan, log
from koshima.compiled.lanes import WIDTH, bitwise, bitwise_pair, broadcast, load, store
from koshima.urns.kernels.records import CHANCE_BUFFER, CONSTANT, GAMMA, RANDOM_BUFFER, UNIFORM, Generator, Rules

_add, _xor, _or = bitwise_pair("add"), bitwise_pair("xor"), bitwise_pair("or_")
_right_11, _right_40 = bitwise(("lshr", 11)), bitwise(("lshr", 40))
_left_3, _left_24 = bitwise(("shl", 3)), bitwise(("shl", 24))
_plus_one = bitwise(("add", 1))
_from_1_to_2 = bitwise(("lshr", 12), ("or_", 1023 << 52))


@routine
def refill(random: Generator) -> None:
    a, b = load(random.state, 0), load(random.state, WIDTH)
    c, counter = load(random.state, 2 * WIDTH), load(random.state, 3 * WIDTH)
    for start in range(0, RANDOM_BUFFER, WIDTH):
        bits = _add(_add(a, b), counter)
        a, b, c = _xor(b, _right_11(b)), _add(c, _left_3(c)), _add(_or(_left_24(c), _right_40(c)), bits)
        counter = _plus_one(counter)
        store(random.buffer, start, _from_1_to_2(bits) - 1.0)
    store(random.state, 0, a)
    store(random.state, WIDTH, b)
    store(random.state, 2 * WIDTH, c)
    store(random.state, 3 * WIDTH, counter)
    random.used[0] = 0


@routine
def seed_generator(random: Generator, seed: int) -> None:
    """SplitMix64 spreads the seed over the states. The first buffer is thrown away, to mix them."""
    for at in range(3 * WIDTH):
        bits = np.uint64(seed) + np.uint64(at + 1) * np.uint64(0x9E3779B97F4A7C15)
        bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        random.state[at] = np.uint64(bits ^ (bits >> np.uint64(31))).view(np.float64)
    store(random.state, 3 * WIDTH, broadcast(0.0))
    refill(random)
    random.used[0], random.chances_left[0] = RANDOM_BUFFER, 0


@inline
def take(random: Generator, count: int) -> int:
    """Where in the buffer `count` unused numbers start."""
    if random.used[0] + count > RANDOM_BUFFER:
        refill(random)
    start = int(random.used[0])
    random.used[0] = start + count
    return start


@inline
def uniform(random: Generator) -> float:
    return float(random.buffer[take(random, 1)])


@inline
def below(random: Generator, end: int) -> int:
    return int(uniform(random) * end)


@inline
def happens(random: Generator, chance: float) -> bool:
    return chance > 0 and uniform(random) < chance


@routine
def _gamma(random: Generator, shape: float) -> float:
    """Marsaglia & Tsang (2000), with scale 1."""
    boost = 1.0
    if shape < 1:
        boost, shape = (1 - uniform(random)) ** (1 / shape), shape + 1
    d = shape - 1 / 3
    while True:
        normal = math.sqrt(-2 * math.log(1 - uniform(random))) * math.cos(2 * math.pi * uniform(random))
        v = (1 + normal / math.sqrt(9 * d)) ** 3
        if v > 0 and math.log(1 - uniform(random)) < normal * normal / 2 + d * (1 - v + math.log(v)):
            return d * v * boost


@routine
def _draw_chances(rules: Rules, random: Generator) -> None:
    """Many at once, since libm's log and atan would take a quarter of a short run."""
    for start in range(0, CHANCE_BUFFER, WIDTH):
        if rules.distribution == GAMMA:
            for at in range(start, start + WIDTH):
                random.chances[at] = _gamma(random, rules.shape)
        else:
            numbers = load(random.buffer, take(random, WIDTH))
            store(random.chances, start, numbers if rules.distribution == UNIFORM else 0.0 - log(1.0 - numbers))
    if rules.distribution != UNIFORM:
        for start in range(0, CHANCE_BUFFER, WIDTH):
            store(random.chances, start, atan(load(random.chances, start) * rules.scale) * (2 / math.pi))
    random.chances_left[0] = CHANCE_BUFFER


@inline
def new_chance(rules: Rules, random: Generator) -> float:
    if rules.distribution == CONSTANT:
        return rules.scale
    if random.chances_left[0] == 0:
        _draw_chances(rules, random)
    random.chances_left[0] -= 1
    return float(random.chances[random.chances_left[0]])
