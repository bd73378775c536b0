"""The arrays that the engine reads and writes. A number that changes is an array of length 1.

An *arm* is one colour in one urn. An urn's first eight arms, which become its heaviest, are its *head*. Heads
are held with one researcher to a lane, so that eight draws are one step. Social learning can add hundreds
more, the *tail*, which is a tree of two levels: its arms are in *groups* of eight, and a draw finds the
group and then the arm, each by comparing one point with eight running sums at once.

Discounting never touches old balls. Instead `unit`, the stored weight of a new ball and of the black
one, grows by 1 / discount each tick, and every weight is read relative to it.
"""

from typing import NamedTuple

from koshima.arrays import Floats, Ints, SmallInts
from koshima.compiled.lanes import WIDTH
from koshima.compiled.records import unpacker

DISTRIBUTIONS = ("exponential", "gamma", "uniform", "constant")
EXPONENTIAL, GAMMA, UNIFORM, CONSTANT = range(4)
SOCIAL_KINDS = ("none", "visits", "attachment", "moran")
NONE, VISITS, ATTACHMENT, MORAN = range(4)
REWIRING = ("drop", "keep", "compare")
DROP, KEEP, COMPARE = range(3)
EVENTS = ("visited", "adopted", "followed", "left", "cloned", "died", "joined")
VISITED, ADOPTED, FOLLOWED, LEFT, CLONED, DIED, JOINED = range(7)
EVENT_FIELDS = ("tick", "kind", "researcher", "other", "chance")
MEASURES = ("accuracy", "arms", "researchers", "theories", "win_chance", "consensus")

NOBODY = -1
NEVER = -1
WEIGHT, CHANCE, COLOUR = range(3)
HEAD = 8
AT_ONCE = 32  # researchers whose tails are fetched together, and then used while they are in the cache
RANDOM_BUFFER, CHANCE_BUFFER = 64 * WIDTH, 4 * WIDTH


class Generator(NamedTuple):
    state: Floats  # [4, lane]: the bits of eight SFC64 generators
    buffer: Floats  # [RANDOM_BUFFER]: uniform on [0, 1)
    used: Ints
    chances: Floats  # [CHANCE_BUFFER]: of the next new theories
    chances_left: Ints


class Rules(NamedTuple):
    researchers: int
    distribution: int
    shape: float
    scale: float  # of X; or the chance itself, if that is constant
    mean_chance: float
    social: int
    social_rate: float
    forget_rate: float
    discount: float
    mortality: float
    arrival: float
    mutation: float
    ideologues: int
    newton_at: int
    inherits_age: int
    rewire: int
    copies_anyone: int
    target_accuracy: float  # NaN for none
    # Efficiency is (score + black_in_score · unit) / (tick − since). Both arrays are fields of `People`.
    score: Floats
    since: Floats
    black_in_score: float
    on_network: int
    first_neighbour: Ints  # [researcher + 1]
    neighbour: Ints


class People(NamedTuple):
    """By researcher. The living come first, and the rest of every array is blank."""

    size: Ints
    ever: Ints  # how many have lived, which gives the next one's identity
    most_arms: Ints
    room: int
    tail_room: int  # a multiple of 2 · WIDTH
    tops: int  # how many vectors hold one urn's `later_weight`
    head: Floats  # [block of researchers, HEAD, (weight, chance, colour), lane]; colour 0 is no arm
    later_weight: Floats  # [researcher, group]: that of all later groups, so the old, heavy arms touch few sums
    tail: Floats  # [group, researcher, (weight, chance), lane]
    tail_colour: SmallInts  # [researcher, arm]
    arms: Ints
    alive: Floats  # 1 or 0
    total: Floats  # of the coloured weights
    lightest: Floats  # at most the weight of her lightest arm
    wins: Floats
    born: Floats  # her age is the tick less this
    first_trial: Floats  # her trials are the tick less this
    follows: Ints
    identity: Ints
    is_newton: Ints


class Colours(NamedTuple):
    """By colour, from 1, in order of invention. Python renumbers them when the table is full."""

    next: Ints
    ever: Ints
    held: Ints  # how many have a holder
    room: int
    chance: Floats
    holders: Ints
    serial: Ints  # a name that renumbering leaves alone
    votes: Ints  # 0 between measurements


class Scratch(NamedTuple):
    outcome: Floats  # [WIDTH + researcher]: the colour tried, negated on a loss; that of NOBODY stays 0
    trier: Ints  # [researcher + 1]: whose each outcome is, then NOBODY; kept only with a log
    efficiency: Floats  # [researcher]; measuring borrows this and `point`
    cumulative: Floats  # [researcher]: efficiencies, summed over every eighth researcher
    lane_ends: Floats  # [1 + lane]: the lanes' totals, summed across
    everyone: Ints  # 0, 1, 2, …
    acting: Ints  # [researcher]: a list of those who visit, reconsider or forget
    chosen: Ints  # [researcher]: a list of those with work left in a phase
    explorers: Ints  # [researcher]: another
    found: Ints  # [researcher]: her place in the tail, or on a visit her host
    point: Floats  # [researcher]: where her draw fell, less what it passed; or a colour to copy
    heaviest: Ints  # [researcher]
    accuracy: Floats  # [researcher]
    earlier: Floats  # WIDTH ones, then WIDTH zeros: a mask of the earlier lanes


class Log(NamedTuple):
    """The latest events, in a ring."""

    room: int  # 0 when nobody watches
    written: Ints
    event: Floats  # [event, EVENT_FIELDS]


class World(NamedTuple):
    rules: Rules
    people: People
    colours: Colours
    scratch: Scratch
    random: Generator
    log: Log
    tick: Ints
    unit: Floats
    reached_at: Floats  # the first tick with the target accuracy, or NaN


class Batch(NamedTuple):
    """Replicates to run, and where their measures go."""

    replicates: int
    seed: Ints  # [replicate]
    records: int
    record_at: Ints  # [record]: rising ticks; a replicate ends at the last
    measures: Floats  # [replicate, record, measure]
    reached_at: Floats  # [replicate]
    replicate: Ints
    record: Ints
    is_set_up: Ints


unpack_world, unpack_batch = unpacker(World), unpacker(Batch)
