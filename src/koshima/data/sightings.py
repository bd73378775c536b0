"""What each chooser had seen: the step from events and their watchers to sums by option."""

import numpy as np
from scipy import sparse

from koshima.arrays import Floats, Ints
from koshima.data.audience import Pairs
from koshima.data.log import Events
from koshima.data.window import Window
from koshima.data.window_sums import decayed_sums, sliding_sums


class Sightings:
    """The pairs that fall in some choice's window, by observer and then in order. Rows are `events.choice_rows`."""

    def __init__(self, events: Events, pairs: Pairs, window: Window, options: int) -> None:
        self._events, self._window, self._options, self._rows = events, window, options, events.choice_rows
        event, observer = _by_observer(events, pairs)
        start, end = self._bounds(event, observer)
        # A gap in an event that nobody remembers must not be an error.
        edges = np.bincount(start, minlength=len(event) + 1) - np.bincount(end, minlength=len(event) + 1)
        used = np.cumsum(edges[:-1]) > 0
        place = np.append(0, np.cumsum(used))
        self.pairs, self._start, self._end = Pairs(event[used], observer[used]), place[start], place[end]
        self._option = events.option[self.pairs.event]

    def _bounds(self, event: Ints, observer: Ints) -> tuple[Ints, Ints]:
        events, window, rows = self._events, self._window, self._rows
        steps, chooser, now = len(events.step), events.actor[rows], events.step[rows]
        keys = observer * steps + events.step[event]

        def place_of(step: Ints | int) -> Ints:
            return np.searchsorted(keys, chooser * steps + step)

        def first_at(time: Floats) -> Ints:
            return np.searchsorted(events.time, time)

        if window.kind == "previous round":
            this_round = first_at(events.time)[rows]
            previous = first_at(events.time)[np.maximum(this_round - 1, 0)]
            return place_of(events.step[previous]), place_of(events.step[this_round])
        end = place_of(now)
        if window.kind == "time":
            # So that 0.1 is within 0.3 of 0.4, although none of them is exact in binary.
            slack = 2 * np.spacing(np.abs(events.time).max())
            return place_of(events.step[first_at(events.time - window.size - slack)[rows]]), end
        if window.kind == "since own choice":
            return place_of(np.where(chooser == np.append(-1, chooser[:-1]), np.roll(now, 1), 0)), end
        start = place_of(0)
        if window.kind == "last":
            # Simultaneous events stay or go together, so that the order of the rows does not matter.
            full = end - start > window.size
            start[full] = np.searchsorted(keys, keys[end[full] - int(window.size)])
        return start, end

    def sums(self, values: Floats) -> Floats:
        """[row, option], from a value for each of `pairs`."""
        sums, time = np.empty((len(self._rows), self._options)), self._events.time
        if self._window.kind == "half-life":
            seen_at, now = time[self.pairs.event], time[self._rows]
            decayed_sums(values, self._option, self._start, self._end, seen_at, now, self._window.size, sums)
        else:
            sliding_sums(values, self._option, self._start, self._end, sums)
        return sums


def _by_observer(events: Events, pairs: Pairs) -> Pairs:
    """Nobody watches itself, or sees an event twice."""
    other = pairs.observer != events.actor[pairs.event]
    shape = len(events.actor), int(pairs.observer.max(initial=0)) + 1
    # Turning rows into columns is a counting sort, which is linear.
    seen = sparse.csr_array((np.ones(other.sum(), bool), (pairs.event[other], pairs.observer[other])), shape).tocsc()
    return Pairs(seen.indices.astype(np.int64), np.repeat(np.arange(shape[1]), np.diff(seen.indptr)))
