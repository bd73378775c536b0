"""Lay a design out in the arrays of `kernels.records`."""

import itertools
import math

import numpy as np

from koshima.arrays import Flags, Floats, Ints
from koshima.compiled.lanes import WIDTH, padded
from koshima.compiled.records import adjoined, aligned, aligned_zeros
from koshima.data.choices import Choices
from koshima.data.table import NO_LABEL
from koshima.learning.design import Design
from koshima.learning.evidence import Evidence
from koshima.learning.kernels.records import (
    MIXED,
    Columns,
    Formulas,
    HierarchyScratch,
    Part,
    Pool,
    Priors,
    Rows,
    RowScratch,
    Summands,
)
from koshima.learning.model import Model


def _starts(sizes: Ints | list[int]) -> Ints:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)


def _ints(values: object) -> Ints:
    return np.ascontiguousarray(values, np.int64)


def _slots(model: Model, data: Choices, initial: Floats, parameter: Ints, first_block: Ints) -> tuple[Ints, Ints]:
    """The option in each [individual, slot], and how many slots beyond the first each block uses."""
    options, blocks = len(data.options), int(first_block[-1])
    sets_apart = (data.payoff != 0) | (model.update == "chosen") | model.sticky
    parts_at = np.full(initial.shape, blocks)
    block = first_block[data.individual] + data.trial // WIDTH
    np.minimum.at(parts_at, (data.individual[sets_apart], data.choice[sets_apart]), block[sets_apart])
    alike = (np.ptp(initial, axis=1) == 0) & (np.ptp(parameter) == 0)
    parts_at[~alike] = first_block[:-1][~alike, None]
    # The last to part goes first. Where all start apart that is option 0, which decay needs to be fixed.
    option = np.roll(options - 1 - np.argsort(parts_at[:, ::-1], axis=1, kind="stable"), 1, axis=1)
    joins = np.bincount(np.take_along_axis(parts_at, option[:, 1:], 1).ravel(), minlength=blocks + 1)[:blocks]
    joined = _starts(joins)
    return option, joined[1:] - np.repeat(joined[first_block[:-1]], np.diff(first_block))


def _pool(first_parameter: int, features: Floats, entries: Flags, reference: Ints, place: Ints, blocks: int) -> Pool:
    """`place` is each row's position among all lanes, and `reference` its entry for the chosen option."""
    row, entry = np.nonzero(entries)
    rank = (np.cumsum(entries, axis=1) - 1)[row, entry]
    block, lane = np.divmod(place[row], WIDTH)
    depth = np.zeros(blocks, np.int64)
    np.maximum.at(depth, block, rank + 1)
    first = _starts(depth)
    packed = aligned_zeros((int(first[-1]), 1 + features.shape[2], WIDTH))
    packed[:, 0] = -np.inf
    packed[first[block] + rank, 0, lane] = 0
    packed[first[block] + rank, 1:, lane] = features[row, entry] - features[row, reference[row]]
    return Pool(first_parameter, features.shape[2], first, packed)


def _pack_rows(design: Design, data: Choices, evidence: Evidence, initial: Floats, cell: Ints) -> Rows:
    """All but the design are of one part."""
    rule, first_block = design.rule, _starts(-(-np.diff(data.first_row) // WIDTH))
    blocks, place = int(first_block[-1]), first_block[data.individual] * WIDTH + data.trial

    def in_lanes(values: Floats | Ints | Flags) -> Floats:
        lanes = aligned_zeros(blocks * WIDTH)
        lanes[place] = values
        return lanes

    lane_cell = np.maximum.accumulate(in_lanes(cell)).reshape(blocks, WIDTH)
    starts_span = np.concatenate([[True], (lane_cell[1:] != lane_cell[:-1]).any(axis=1)])
    span = np.cumsum(starts_span) - 1
    first_span = np.append(span[first_block[:-1]], span[-1] + 1)

    decays = design.model.update == "decay"
    initial_parameter = np.array([rule.index(name) for name in rule.initial_parameters])
    option, rivals = _slots(design.model, data, initial, initial_parameter, first_block)
    slots = 1 + rivals[first_block[1:] - 1]
    in_use = np.arange(len(data.options)) < slots[:, None]
    chosen = np.argsort(option, axis=1)[data.individual, data.choice]
    chosen[chosen > rivals[place // WIDTH]] = 0
    initial = np.take_along_axis(initial, option, 1)

    is_choice = np.arange(len(data.options)) == data.choice[:, None]
    in_tallies = evidence.tallied[is_choice]
    watched, agrees = evidence.demonstrated != NO_LABEL, evidence.demonstrated == data.choice[:, None]
    is_copied = agrees.any(axis=1)
    exemplar = agrees.argmax(axis=1) if agrees.size else data.choice
    is_other = np.arange(agrees.shape[1]) != exemplar[:, None]
    trait_pools = (
        _pool(rule.first_trait_parameter, evidence.trait_features, entries & is_other, exemplar, place, blocks)
        for entries in (agrees, watched & is_copied[:, None])
    )
    others = evidence.tallied & ~is_choice & in_tallies[:, None]
    return Rows(
        individuals=len(data.individuals),
        options=len(data.options),
        cells=padded(int(cell[-1]) + 1),
        parameters=len(rule.links),
        link=_ints(list(rule.links.values())),
        social_weight=rule.index("social_weight"),
        share=rule.index(rule.share),
        lapse=rule.index("lapse"),
        stickiness=rule.index("stickiness"),
        decays=decays,
        first_block=first_block,
        first_span=first_span,
        first_slot=_starts(slots),
        span=span - np.repeat(first_span[:-1], np.diff(first_block)),
        span_cell=_ints(lane_cell[starts_span]),
        first_rival=_starts(rivals),
        initial=(initial - decays * initial[:, :1])[in_use],
        initial_parameter=_ints(initial_parameter[option[in_use]]),
        chosen=in_lanes(chosen),
        previous=in_lanes(np.where(data.trial > 0, np.roll(chosen, 1), -1)),
        payoff=in_lanes(data.payoff),
        real=in_lanes(np.ones(len(data))),
        informed=in_lanes(evidence.informed),
        tallies_informed=in_lanes(np.any(evidence.tallied, axis=1)),
        demonstrators_informed=in_lanes(np.any(watched, axis=1)),
        chosen_in_tallies=in_lanes(in_tallies),
        chosen_by_demonstrator=in_lanes(is_copied),
        other_options=_pool(rule.first_tally_parameter, evidence.tally_features, others, data.choice, place, blocks),
        agreeing_demonstrators=next(trait_pools),
        other_demonstrators=next(trait_pools),
    )


def pack_columns(design: Design) -> Columns:
    hierarchy = design.hierarchy
    levels = [len(column.grouping.levels) if column.grouping else 1 for column in hierarchy.columns]
    population = len(hierarchy.population)
    correlations = sum(math.comb(len(family.columns), 2) for family in hierarchy.families)
    return Columns(
        population=population,
        varying=len(hierarchy.varying),
        levels=_ints(levels),
        first_position=_ints([*range(population), *(len(levels) + correlations + _starts(levels[population:]))]),
        first_coefficient=_starts([padded(count) for count in levels]),
    )


def _pack_formulas(design: Design, first_coefficient: Ints, first_rows: Ints) -> Formulas:
    """`first_rows` has the design's row for each cell."""
    hierarchy = design.hierarchy
    columns, groupings, cells = hierarchy.columns, [None, *hierarchy.groupings], padded(len(first_rows))
    keys = [(column.terms, column.term, column.centre) for column in columns]
    by_key = dict(zip(keys, columns, strict=True))
    distinct, covariate = list(by_key), aligned_zeros((len(by_key), cells))
    for values, column in zip(covariate, by_key.values(), strict=True):
        values[: len(first_rows)] = column.covariate[first_rows] - column.centre

    rows = np.pad(first_rows, (0, cells - len(first_rows)), "edge")
    level = _ints([each.level[rows] if each else 0 * rows for each in groupings])
    skipped = level.min(axis=1) // WIDTH * WIDTH
    level -= skipped[:, None]
    by_vector, used = level.reshape(-1, WIDTH), level.max(axis=1) + 1
    grouping = _ints([groupings.index(column.grouping) for column in columns])
    return Formulas(
        columns=len(columns),
        parameter=_ints([design.rule.index(column.parameter) for column in columns]),
        first_coefficient=first_coefficient[:-1] + skipped[grouping],
        first_gradient=_starts([padded(count) for count in used[grouping]]),
        first_covariate=_ints([distinct.index(key) * cells for key in keys]),
        first_level=grouping * cells,
        covariate=covariate,
        level=level,
        shared_level=np.where(np.ptp(by_vector, axis=1) == 0, by_vector[:, 0], MIXED),
        offset=np.array([hierarchy.fixed.get(name, 0.0) for name in design.rule.names]),
    )


def pack_parts(design: Design, columns: Columns) -> list[tuple[Rows, Formulas]]:
    packed_rows, formulas = [], []
    for first, end in itertools.pairwise(design.part_edges):
        rows = np.arange(first, end)
        cell = design.cell[rows] - design.cell[first]
        initial = design.initial[design.data.individual[first] : design.data.individual[end - 1] + 1]
        packed_rows.append(_pack_rows(design, design.data.take(rows), design.evidence.take(rows), initial, cell))
        first_rows = rows[np.flatnonzero(np.diff(cell, prepend=-1))]
        formulas.append(_pack_formulas(design, columns.first_coefficient, first_rows))
    # End to end, so that prefetching runs on from one part into the next.
    return list(zip(adjoined(packed_rows), adjoined(formulas), strict=True))


def pack_priors(design: Design) -> Priors:
    """Each population column is a family of one."""
    hierarchy, population = design.hierarchy, len(design.hierarchy.population)
    forms = [column.prior.kernel_form for column in hierarchy.columns]
    mode, width = np.array([column.prior.mode_and_width for column in hierarchy.columns]).T
    sizes = [1] * population + [len(family.columns) for family in hierarchy.families]
    return Priors(
        form=_ints([form for form, _ in forms]),
        arguments=aligned([(*values, 0, 0)[:3] for _, values in forms]),
        location=np.append(mode[:population], np.zeros(len(hierarchy.varying))),
        scale=np.append(width[:population], np.exp(mode[population:])),
        families=len(sizes),
        first_column=_starts(sizes),
        concentration=np.array([1.0] * population + [family.prior.values[0] for family in hierarchy.families]),
        freedom=np.full(len(sizes), design.model.student_t or np.inf),
    )


def _row_scratch(rows: Rows) -> RowScratch:
    slots = np.diff(rows.first_slot)
    by_span = int(np.diff(rows.first_span).max()) * rows.parameters * WIDTH
    blocks = np.diff(rows.first_block)
    pools = rows.other_options, rows.agreeing_demonstrators, rows.other_demonstrators
    entries = [blocks * slots, *(np.diff(pool.first_entry[rows.first_block]) for pool in pools)]
    own, options, agreeing, demonstrators = (
        Summands(aligned_zeros(int(each.max()) * WIDTH), aligned_zeros(int(blocks.max()) * WIDTH)) for each in entries
    )
    return RowScratch(
        linear=aligned_zeros((rows.parameters, rows.cells)),
        linear_gradient=aligned_zeros((rows.parameters, rows.cells)),
        value=aligned_zeros(by_span),
        complement=aligned_zeros(by_span),
        value_gradient=aligned_zeros(by_span),
        attraction=aligned_zeros(len(own.term)),
        carry=aligned_zeros(int(slots.max()) * WIDTH),
        own=own,
        other_options=options,
        agreeing_demonstrators=agreeing,
        other_demonstrators=demonstrators,
    )


def with_scratch(rows: Rows, formulas: Formulas) -> Part:
    return Part(
        rows, formulas, _row_scratch(rows), aligned_zeros(WIDTH), aligned_zeros(int(formulas.first_gradient[-1]))
    )


def hierarchy_scratch(columns: Columns) -> HierarchyScratch:
    count = columns.population + columns.varying
    shapes = [int(columns.first_coefficient[-1])] * 8 + [count] + [(count, count)] * 4
    return HierarchyScratch(*map(aligned_zeros, shapes))
