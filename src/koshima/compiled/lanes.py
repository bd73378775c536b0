"""`Lanes`: eight float64 values that compiled code treats as one number.

Numba's loop vectoriser gives up on recurrences and on short loops, and a learning model is made of
both. This type maps straight to an LLVM vector, which becomes one AVX-512 register, two AVX2
registers or four NEON registers. A plain number beside a `Lanes` stands for eight copies of itself.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from koshima.arrays import Floats, Ints, SmallInts
from koshima.compiled.jit import intrinsic

WIDTH = 8


class Lanes(Protocol):
    """What the type checker knows of a value that exists only in compiled code."""

    def __add__(self, other: "Lanes | float") -> "Lanes": ...
    def __sub__(self, other: "Lanes | float") -> "Lanes": ...
    def __mul__(self, other: "Lanes | float") -> "Lanes": ...
    def __truediv__(self, other: "Lanes | float") -> "Lanes": ...
    def __radd__(self, other: float) -> "Lanes": ...
    def __rsub__(self, other: float) -> "Lanes": ...
    def __rmul__(self, other: float) -> "Lanes": ...
    def __rtruediv__(self, other: float) -> "Lanes": ...
    def __neg__(self) -> "Lanes": ...


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_BITS = ir.VectorType(ir.IntType(64), WIDTH)
_FLOATS = types.CPointer(types.float64)
_INTS = types.CPointer(types.int64)
# Lets a multiply and an add fuse. Nothing may be reordered, or assumed to be finite.
_FLAGS = ("contract",)
# For each mask, the numbers of its set lanes, a byte each.
_SET_LANES = [
    int.from_bytes(bytes(lane for lane in range(WIDTH) if mask >> lane & 1), "little") for mask in range(2**WIDTH)
]

register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def padded(count: int) -> int:
    """`count`, rounded up to whole vectors."""
    return -(-count // WIDTH) * WIDTH


def _lane(number: int) -> Any:
    return ir.Constant(ir.IntType(32), number)


def _shuffle(builder: Any, first: Any, second: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(ir.IntType(32), WIDTH), list(lanes)))


def _as_vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    vectors = []
    for kind, value in zip(signature.args, arguments, strict=True):
        if kind != _LANES:
            number = context.cast(builder, value, kind, types.float64)
            single = builder.insert_element(ir.Constant(_VECTOR, None), number, _lane(0))
            value = _shuffle(builder, single, single, [0] * WIDTH)
        vectors.append(value)
    return vectors


def _define_operator(instruction: str, *operators: Callable[..., Any]) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*_as_vectors(context, builder, signature, arguments), flags=_FLAGS)

    for each in operators:
        type_callable(each)(lambda _: lambda left, right: _LANES if _LANES in (left, right) else None)
        for operands in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
            lower_builtin(each, *operands)(emit)


_define_operator("fadd", operator.add, operator.iadd)
_define_operator("fsub", operator.sub, operator.isub)
_define_operator("fmul", operator.mul, operator.imul)
_define_operator("fdiv", operator.truediv, operator.itruediv)
type_callable(operator.neg)(lambda _: lambda value: _LANES if value == _LANES else None)
lower_builtin(operator.neg, _LANES)(lambda _, builder, __, arguments: builder.fneg(arguments[0]))


def _operation(build: Callable[..., Any], result: Any = _LANES) -> Callable[..., Any]:
    """An intrinsic from `build(builder, *vectors)`, for one, two or four operands."""

    def typed(*operands: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            return build(builder, *_as_vectors(context, builder, signature, arguments))

        return result(*operands), emit

    by_count: dict[int, Callable[..., Any]] = {
        1: lambda _, a: typed(a),
        2: lambda _, a, b: typed(a, b),
        4: lambda _, a, b, c, d: typed(a, b, c, d),
    }
    return intrinsic(by_count[build.__code__.co_argcount - 1])


def _sqrt(builder: Any, x: Any) -> Any:
    name = f"llvm.sqrt.v{WIDTH}f64"
    return builder.call(cgutils.get_or_insert_function(builder.module, ir.FunctionType(_VECTOR, [_VECTOR]), name), [x])


def _minimum(builder: Any, first: Any, second: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", first, second), first, second)


def _reduction(combine: Callable[..., Any]) -> Callable[[Lanes], float]:
    def build(builder: Any, x: Any) -> Any:
        for step in (4, 2, 1):
            x = combine(builder, x, _shuffle(builder, x, x, [lane ^ step for lane in range(WIDTH)]))
        return builder.extract_element(x, _lane(0))

    return _operation(build, types.float64)


def _all_zero(builder: Any, x: Any) -> Any:
    nonzero = builder.bitcast(builder.fcmp_unordered("!=", x, ir.Constant(_VECTOR, None)), ir.IntType(WIDTH))
    return builder.icmp_unsigned("==", nonzero, ir.Constant(nonzero.type, 0))


def bitwise(*steps: tuple[str, int]) -> Callable[[Lanes], Lanes]:
    """The operation that applies each (LLVM instruction, integer) to the bits of every lane."""

    def build(builder: Any, x: Any) -> Any:
        bits = builder.bitcast(x, _BITS)
        for instruction, constant in steps:
            bits = getattr(builder, instruction)(bits, ir.Constant(_BITS, [constant] * WIDTH))
        return builder.bitcast(bits, _VECTOR)

    return _operation(build)


def bitwise_pair(instruction: str) -> Callable[[Lanes, Lanes], Lanes]:
    """The operation that applies an LLVM integer instruction to the bits of two operands, lane by lane."""

    def build(builder: Any, first: Any, second: Any) -> Any:
        bits = getattr(builder, instruction)(builder.bitcast(first, _BITS), builder.bitcast(second, _BITS))
        return builder.bitcast(bits, _VECTOR)

    return _operation(build)


def _comparison(sign: str) -> Callable[..., Any]:
    def build(builder: Any, first: Any, second: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(sign, first, second), ir.IntType(WIDTH))
        return builder.zext(bits, ir.IntType(64))

    return _operation(build, types.int64)


def _first_lane(_: Any, mask: Any) -> Any:
    return mask(mask), lambda _, builder, __, arguments: builder.cttz(arguments[0], ir.Constant(ir.IntType(1), 1))


def _last_lane(_: Any, mask: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.sub(arguments[0].type(63), builder.ctlz(arguments[0], ir.Constant(ir.IntType(1), 1)))

    return types.int64(types.int64), emit


def _count_lanes(_: Any, mask: Any) -> Any:
    return mask(mask), lambda _, builder, __, arguments: builder.ctpop(arguments[0])


def _list_lanes(_: Any, pointer: Any, count: Any, first: Any, mask: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        entries, count, first, mask = arguments
        kind = ir.ArrayType(ir.IntType(64), 2**WIDTH)
        table = cgutils.global_constant(builder.module, "set_lanes", ir.Constant(kind, _SET_LANES))
        packed = builder.load(builder.gep(table, [_lane(0), mask]))
        lanes = builder.zext(builder.bitcast(packed, ir.VectorType(ir.IntType(8), WIDTH)), _BITS)
        single = builder.insert_element(ir.Constant(_BITS, None), first, _lane(0))
        listed = builder.add(lanes, _shuffle(builder, single, single, [0] * WIDTH))
        builder.store(builder.bitcast(listed, _VECTOR), _vector_at(builder, entries, count), align=8)
        return builder.add(count, builder.ctpop(mask))

    return types.int64(_INTS, types.int64, types.int64, types.int64), emit


def _matches(_: Any, pointer: Any, start: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind = ir.VectorType(ir.IntType(32), 2 * WIDTH)
        values = builder.load(
            builder.bitcast(builder.gep(arguments[0], [arguments[1]]), kind.as_pointer()), align=4, typ=kind
        )
        single = builder.insert_element(ir.Constant(kind, None), builder.trunc(arguments[2], ir.IntType(32)), _lane(0))
        equal = builder.icmp_signed("==", values, builder.shuffle_vector(single, single, ir.Constant(kind, None)))
        return builder.zext(builder.bitcast(equal, ir.IntType(2 * WIDTH)), ir.IntType(64))

    return types.int64(types.CPointer(types.int32), types.intp, types.int64), emit


def permutation(sources: Sequence[int]) -> Callable[[Lanes, Lanes | float], Lanes]:
    """The operation that fills lane i from lane `sources[i]` of its two operands, laid end to end."""
    return _operation(lambda builder, first, second: _shuffle(builder, first, second, sources))


Operand = Lanes | float
Choice = Callable[[Operand, Operand, Operand, Operand], Lanes]

broadcast: Callable[[float], Lanes] = _operation(lambda _, x: x)
sqrt: Callable[[Lanes], Lanes] = _operation(_sqrt)
total, smallest = _reduction(ir.IRBuilder.fadd), _reduction(_minimum)
all_zero: Callable[[Lanes], bool] = _operation(_all_zero, types.boolean)
# Bit i is set where lane i of the first is below that of the second; `first_lane` finds the lowest such i,
# and `last_lane` the highest.
lanes_below: Callable[[Operand, Operand], int] = _comparison("<")
lanes_equal: Callable[[Operand, Operand], int] = _comparison("==")
first_lane: Callable[[int], int] = intrinsic(_first_lane)
last_lane: Callable[[int], int] = intrinsic(_last_lane)
count_lanes: Callable[[int], int] = intrinsic(_count_lanes)
# list_lanes(entries, count, first, mask) appends first + i for each set bit i, with no branch, and gives the new
# count. It spoils up to WIDTH entries past that.
list_lanes: Callable[[Ints, int, int, int], int] = intrinsic(_list_lanes)
# matches(values, start, value) sets bit i where values[start + i] is that value, for i up to 2 · WIDTH.
matches: Callable[[SmallInts, int, int], int] = intrinsic(_matches)
if_equal: Choice = _operation(lambda ir, a, b, yes, no: ir.select(ir.fcmp_ordered("==", a, b), yes, no))
if_less: Choice = _operation(lambda ir, a, b, yes, no: ir.select(ir.fcmp_ordered("<", a, b), yes, no))
# Where either is NaN, these give their second operand.
maximum: Callable[[Operand, Operand], Lanes] = _operation(lambda ir, a, b: ir.select(ir.fcmp_ordered(">", a, b), a, b))
minimum: Callable[[Operand, Operand], Lanes] = _operation(_minimum)


def _vector_at(builder: Any, pointer: Any, start: Any) -> Any:
    return builder.bitcast(builder.gep(pointer, [start]), _VECTOR.as_pointer())


def _load(_: Any, pointer: Any, start: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        return builder.load(_vector_at(builder, *arguments), align=8, typ=_VECTOR)

    return _LANES(_FLOATS, types.intp), emit


def _prefetch(_: Any, pointer: Any, at: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[ir.IntType(32)] * 3])
        address = builder.bitcast(builder.gep(arguments[0], [arguments[1]]), cgutils.voidptr_t)
        # For reading, into the nearest cache, as data.
        builder.call(
            cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0"), [address, *map(_lane, (0, 3, 1))]
        )

    return types.void(pointer, types.intp), emit


def _store(_: Any, pointer: Any, start: Any, value: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _vector_at(builder, *arguments[:2]), align=8)

    return types.void(_FLOATS, types.intp, _LANES), emit


def _collect(builder: Any, values: Any, start: Any, place_of: Callable[[int], Any]) -> Any:
    vector, values = ir.Constant(_VECTOR, None), builder.gep(values, [start])
    for lane in range(WIDTH):
        vector = builder.insert_element(vector, builder.load(builder.gep(values, [place_of(lane)])), _lane(lane))
    return vector


def _gather(_: Any, pointer: Any, offset: Any, indices: Any, start: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        values, offset, places = arguments[0], arguments[1], builder.gep(arguments[2], [arguments[3]])
        return _collect(builder, values, offset, lambda lane: builder.load(builder.gep(places, [_lane(lane)])))

    return _LANES(_FLOATS, types.intp, _INTS, types.intp), emit


def _load_apart(_: Any, pointer: Any, start: Any, stride: Any) -> Any:
    def emit(_: Any, builder: Any, __: Any, arguments: Any) -> Any:
        values, start, stride = arguments
        return _collect(builder, values, start, lambda lane: builder.mul(stride, stride.type(lane)))

    return _LANES(_FLOATS, types.intp, types.intp), emit


load: Callable[[Floats, int], Lanes] = intrinsic(_load)
store: Callable[[Floats, int, Lanes], None] = intrinsic(_store)
# Starts to fetch an element that will soon be needed. One that is out of bounds does no harm.
prefetch: Callable[[Floats | SmallInts, int], None] = intrinsic(_prefetch)
# gather(values, offset, indices, start) reads values[offset + indices[start + lane]].
gather: Callable[[Floats, int, Ints, int], Lanes] = intrinsic(_gather)
# load_apart(values, start, stride) reads values[start + lane · stride].
load_apart: Callable[[Floats, int, int], Lanes] = intrinsic(_load_apart)
