"""Pass a nested NamedTuple of arrays and numbers to compiled code as one address.

A C callback gets a single `void *`, and numba counts references whenever it passes an array. So each
field becomes eight bytes, a number or a bare pointer, which is how LLVM lays out the same tuple.
Compiled code indexes an array field as flat, and nothing checks the bounds.
"""

import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Generic, TypeVar, get_type_hints

import numpy as np
from numba import types

from koshima.arrays import Floats, Ints, SmallInts
from koshima.compiled.jit import intrinsic

Record = TypeVar("Record", bound=tuple[Any, ...])

_CACHE_LINE = 64
_ELEMENTS: dict[Any, type] = {Floats: np.float64, Ints: np.int64, SmallInts: np.int32}
_FIELD_TYPES: dict[Any, Any] = {
    Floats: types.CPointer(types.float64),
    Ints: types.CPointer(types.int64),
    SmallInts: types.CPointer(types.int32),
    int: types.int64,
    float: types.float64,
}
_field_kinds: Callable[[Any], dict[str, Any]] = functools.cache(get_type_hints)


def aligned_zeros(shape: int | tuple[int, ...]) -> Floats:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) if isinstance(shape, tuple) else shape
    padded = np.zeros(size + _CACHE_LINE // 8)
    start = -padded.ctypes.data % _CACHE_LINE // 8
    return padded[start : start + size].reshape(shape)


def aligned(values: Any) -> Floats:
    """An aligned copy."""
    copy = aligned_zeros(np.shape(values))
    copy[...] = values
    return copy


def adjoined(records: Sequence[Record]) -> list[Record]:
    """Copies of records of one kind, in which each array is followed in memory by the next record's."""

    def adjoin(values: tuple[Any, ...]) -> Sequence[Any]:
        if isinstance(values[0], tuple):
            return adjoined(values)
        if not isinstance(values[0], np.ndarray):
            return values
        ends = np.cumsum([each.size for each in values])
        whole = aligned_zeros(int(ends[-1])).view(values[0].dtype)[: ends[-1]]
        np.concatenate(values, axis=None, out=whole)
        return [piece.reshape(each.shape) for piece, each in zip(np.split(whole, ends[:-1]), values, strict=True)]

    return [type(records[0])(*fields) for fields in zip(*map(adjoin, zip(*records, strict=True)), strict=True)]


def _words(record: tuple[Any, ...]) -> Iterator[int]:
    for (name, kind), value in zip(_field_kinds(type(record)).items(), record, strict=True):
        if kind in _ELEMENTS:
            if value.dtype != _ELEMENTS[kind] or not value.flags.c_contiguous:
                raise TypeError(f"{name} must be a contiguous array of {_ELEMENTS[kind].__name__}")
            yield value.ctypes.data
        elif kind is float:
            yield int(np.float64(value).view(np.int64))
        elif kind is int:
            yield int(value)
        else:
            yield from _words(value)


class Packed(Generic[Record]):
    """A record and its address, which is valid for as long as this object lives."""

    def __init__(self, record: Record) -> None:
        self.record = record
        self.words = np.array(list(_words(record)), np.int64)
        self.address: int = self.words.ctypes.data


def _numba_type(kind: Any) -> Any:
    if kind in _FIELD_TYPES:
        return _FIELD_TYPES[kind]
    return types.BaseTuple.from_types([_numba_type(field) for field in _field_kinds(kind).values()], kind)


def unpacker(kind: type[Record]) -> Callable[[int], Record]:
    """The compiled function that turns `Packed.address` back into a record of this kind."""
    record_type = _numba_type(kind)

    def unpack(_: Any, address: Any) -> Any:
        def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
            pointer_type = context.get_value_type(record_type).as_pointer()
            return builder.load(builder.inttoptr(arguments[0], pointer_type))

        return record_type(types.intp), emit

    return intrinsic(unpack)


def _pointer_to(_: Any, array: Any) -> Any:
    def emit(context: Any, builder: Any, _: Any, arguments: Any) -> Any:
        return context.make_array(array)(context, builder, arguments[0]).data

    return types.CPointer(array.dtype)(array), emit


# A contiguous array that a kernel was given, in the form that a record's field has.
pointer_to: Callable[[Floats], Floats] = intrinsic(_pointer_to)
