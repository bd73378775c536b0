"""The arrays that the kernels read and write. Shapes are in brackets; `lane` has length WIDTH.

An individual's rows are cut into *blocks* of WIDTH, one row to a lane, and the last is padded.
A *cell* is a run of one individual's rows with equal covariates. A *span* is a run of blocks whose
lanes lie in the same cells. *Slots* are an individual's options, in the order in which their
attractions part from the rest; the first slot stands for all that have not yet.
A *column* is one term of one learning parameter's formula. A *part* is a run of whole individuals.
"""

from typing import NamedTuple

from koshima.arrays import Floats, Ints
from koshima.compiled.crews import Crew
from koshima.compiled.records import unpacker

IDENTITY, LOG, LOGIT = range(3)
SENSITIVITY, UPDATING = range(2)
ABSENT = MIXED = -1


class Pool(NamedTuple):
    """What a choice competes with socially: each entry adds exp(offset + features · β) to a sum.

    Features are differences from an entry for the chosen option, which is not stored and adds 1.
    """

    first_parameter: int
    features: int
    first_entry: Ints  # [block + 1]
    entries: Floats  # [entry, offset and features, lane]; an offset of −∞ pads


class Rows(NamedTuple):
    """The choices of one part, and the fixed form of the learning rule."""

    individuals: int
    options: int
    cells: int  # padded
    parameters: int
    link: Ints  # [parameter]
    social_weight: int  # this and the next three: which parameter it is, or ABSENT
    share: int
    lapse: int
    stickiness: int
    decays: int
    first_block: Ints  # [individual + 1]
    first_span: Ints  # [individual + 1]
    first_slot: Ints  # [individual + 1]
    span: Ints  # [block], counted within the individual
    span_cell: Ints  # [span, lane]
    first_rival: Ints  # [block + 1]: counts the slots in use beyond the first
    initial: Floats  # [slot]; under decay, less that of the first slot
    initial_parameter: Ints  # [slot]: the parameter that adds to `initial`, or ABSENT
    chosen: Floats  # [block, lane]: a slot, counted within the individual
    previous: Floats  # [block, lane]: the slot chosen one row earlier
    payoff: Floats  # [block, lane]
    real: Floats  # [block, lane]: 0 on padding, else 1; the rest are flags too
    informed: Floats  # social information counts on this row
    tallies_informed: Floats  # the strategy S has something to go on
    demonstrators_informed: Floats  # the strategy D has
    chosen_in_tallies: Floats  # S of the choice is above 0
    chosen_by_demonstrator: Floats  # D of the choice is above 0
    other_options: Pool  # S = 1 / this
    agreeing_demonstrators: Pool  # D = this / the next
    other_demonstrators: Pool


class Columns(NamedTuple):
    """Population columns come first, then the varying ones, coarse groupings first."""

    population: int
    varying: int
    levels: Ints  # [column]: 1 for a population column
    first_position: Ints  # [column + 1]: where its levels start in the sampler's position
    first_coefficient: Ints  # [column + 1]: the same among the coefficients, which are padded


class Formulas(NamedTuple):
    """The columns on the cells of one part. Levels are counted from the first vector of them that the part uses."""

    columns: int
    parameter: Ints  # [column]
    first_coefficient: Ints  # [column]
    first_gradient: Ints  # [column + 1]: into `Part.gradient`
    first_covariate: Ints  # [column]: into `covariate`
    first_level: Ints  # [column]: into `level`
    covariate: Floats  # [distinct covariate, cell]
    level: Ints  # [1 + grouping, cell]; the population is a grouping with one level
    shared_level: Ints  # [1 + grouping, vector of cells]: the level of all eight, or MIXED
    offset: Floats  # [parameter]: the link-scale value of a fixed parameter, else 0


class Priors(NamedTuple):
    """Priors on population coefficients and on SDs, by column, and on each family of correlated columns."""

    form: Ints  # [column]
    arguments: Floats  # [column, 3]
    location: Floats  # [column]: roughly where a population coefficient's prior lies
    scale: Floats  # [column]: roughly how wide it is, or how large an SD is
    families: int
    first_column: Ints  # [family + 1]
    concentration: Floats  # [family]: LKJ's η
    freedom: Floats  # [family]: Student's ν, or ∞


class Geometry(NamedTuple):
    """A Gaussian stand-in for the likelihood of each coefficient u, given the earlier ones:

        exp(−precision · u² / 2 + u · (pull − Σ weight · source))

    It shapes the sampler's coordinates and nothing else, so any values give the same posterior.
    """

    precision: Floats  # [coefficient]
    pull: Floats  # [coefficient]
    first_coupling: Ints  # [column + 1]
    target: Ints  # [coupling]
    source: Ints  # [coupling]
    weight: Floats  # [coupling]


class Summands(NamedTuple):
    """The terms of sums of the form exp(shift) · (exp(−shift) + Σ term), one sum to a row."""

    term: Floats  # [entry, lane]
    shift: Floats  # [block, lane]


class RowScratch(NamedTuple):
    """Working space for the likelihood. All but the first two hold one individual at a time."""

    linear: Floats  # [parameter, cell]: the kernel's input, on the link scale
    linear_gradient: Floats  # [parameter, cell]: its output
    value: Floats  # [span, parameter, lane], on the natural scale
    complement: Floats  # [span, parameter, lane]: 1 − value, exact for a logit link
    value_gradient: Floats  # [span, parameter, lane]
    attraction: Floats  # [block, slot, lane], before the choice
    carry: Floats  # [slot, lane]
    own: Summands  # an entry for each block and each slot but the first
    other_options: Summands
    agreeing_demonstrators: Summands
    other_demonstrators: Summands


class HierarchyScratch(NamedTuple):
    """Working space for the hierarchy. All are by coefficient unless marked."""

    position: Floats  # the sampler's coordinate ξ
    standard: Floats  # z
    standard_gradient: Floats
    coefficient: Floats  # u
    coefficient_gradient: Floats
    push: Floats  # the stand-in likelihood's slope at the prior mean
    push_gradient: Floats
    narrowing: Floats  # posterior SD over prior SD
    sd: Floats  # [column]
    partial: Floats  # [column, column]: partial correlations
    remainder: Floats  # [column, column]: what earlier partial correlations leave of a row's length
    factor: Floats  # [column, column]: diag(σ) · L, with a population coefficient's scale on the diagonal
    factor_gradient: Floats  # [column, column]


class Part(NamedTuple):
    """All that one thread needs for its likelihood."""

    rows: Rows
    formulas: Formulas
    scratch: RowScratch
    value: Floats  # [1]
    gradient: Floats  # by the coefficients that it uses


class Target(NamedTuple):
    """All that one chain needs."""

    parts: int
    part_address: Ints  # [part]
    part_likelihood: int  # the address of that function
    crew: Crew
    columns: Columns
    priors: Priors
    geometry: Geometry
    scratch: HierarchyScratch
    warmup: int
    thin: int  # the last of every so many draws is kept
    kept: int
    drawn: Ints  # [1]: how many draws the chain has made, warm-up included
    draws: Floats  # [kept, position]


unpack_part, unpack_target = unpacker(Part), unpacker(Target)
