"""Vector values for numba kernels, with one network in each lane.

A kernel written with these reads like the code of one network and trains `LANES` of them. Arrays are float32 with
shape (rows, units, LANES) and contiguous lanes. A value is one unit, which is one register, or a tile of `TILE`
adjacent units; arithmetic broadcasts numbers and units over tiles.

With NUMBA_BOUNDSCHECK=1, loads and stores are checked like numba's own indexing.
"""

import math
import operator
import platform
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils, config, types
from numba.core.codegen import get_host_cpu_features
from numba.extending import lower_builtin, models, register_model, type_callable


def _registers() -> tuple[int, int]:
    """How many vector registers the compiler may use, and how many numbers each holds."""
    asked = vars(config)["CPU_FEATURES"]
    features = (get_host_cpu_features() if asked is None else asked).split(",")
    if "+avx512f" in features:
        return 32, 16
    if "+avx" in features:
        return 16, 8
    return 32 if platform.machine().lower() in ("aarch64", "arm64") else 16, 4


_REGISTERS, LANES = _registers()
NUMBERS_IN_A_CACHE_LINE = 16
TILE = _REGISTERS // 4
STRIP = TILE // 2
"""Four strips of sums keep the multipliers busy, and leave half of the registers for the factors."""
_BYTE = ir.IntType(8)
"""What a prefetch points to. It may lie outside its array."""

# Kernels call an intrinsic without its first argument, which numba's annotations do not express.
intrinsic: Any = numba.extending.intrinsic
_njit: Any = numba.njit
kernel = _njit(error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, _nrt=False)
"""For functions that only compiled code calls, and caches. They allocate nothing, and so count no references."""
inlined = _njit(inline="always")


class Vector(types.Type):
    def __init__(self, units: int) -> None:
        self.units = units
        self.llvm = ir.VectorType(ir.FloatType(), units * LANES)
        super().__init__(f"CilnVector({units})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        super().__init__(manager, vector, vector.llvm)


def _widest(*kinds: Any) -> Vector | None:
    return max((kind for kind in kinds if isinstance(kind, Vector)), key=lambda kind: kind.units, default=None)


def _pick(builder: Any, value: Any, positions: list[int]) -> Any:
    return builder.shuffle_vector(value, value, ir.Constant(ir.VectorType(ir.IntType(32), len(positions)), positions))


def _broadcast(context: Any, builder: Any, value: Any, kind: Any, wanted: Vector) -> Any:
    if kind == wanted:
        return value
    if not isinstance(kind, Vector):
        number = context.cast(builder, value, kind, types.float32)
        value = builder.insert_element(ir.VectorType(ir.FloatType(), 1)(None), number, ir.IntType(32)(0))
    return _pick(builder, value, [position % value.type.count for position in range(wanted.llvm.count)])


def _operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    pairs = zip(values, signature.args, strict=True)
    return [_broadcast(context, builder, value, kind, signature.return_type) for value, kind in pairs]


def _define(operation: Any, instruction: str) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        # "contract" lets a product and a sum fuse into one instruction.
        return getattr(builder, instruction)(*_operands(context, builder, signature, values), flags=["contract"])

    type_callable(operation)(lambda context: lambda left, right: _widest(left, right))
    for kinds in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
        lower_builtin(operation, *kinds)(lower)


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    _define(getattr(operator, _name), _instruction)
    _define(getattr(operator, f"i{_name}"), _instruction)


def _address(context: Any, builder: Any, signature: Any, values: Any, pointee: Any) -> Any:
    kind = signature.args[0]
    array = context.make_array(kind)(context, builder, values[0])
    indices = [context.cast(builder, values[axis], signature.args[axis], types.intp) for axis in (1, 2)]
    if context.enable_boundscheck and pointee != _BYTE:
        rows, units = cgutils.unpack_tuple(builder, array.shape)[:2]
        further = context.get_constant(types.intp, getattr(pointee, "count", LANES) // LANES - 1)
        cgutils.do_boundscheck(context, builder, indices[0], rows, 0)
        cgutils.do_boundscheck(context, builder, builder.add(indices[1], further), units, 1)
    indices += [context.get_constant(types.intp, 0)] * (kind.ndim - 2)
    return builder.bitcast(cgutils.get_item_pointer(context, builder, kind, array, indices), pointee.as_pointer())


def _load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    pointee = context.get_value_type(signature.return_type)
    return builder.load(_address(context, builder, signature, values, pointee), align=4, typ=pointee)


@intrinsic
def block(typing: Any, array: Any, places: Any, which: Any) -> Any:
    """`array[start : start + rows * units].reshape(rows, units, LANES)`, where those three are `places[which]`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def number(value: int) -> Any:
            return context.get_constant(types.intp, value)

        def pointer(kind: Any, value: Any, *indices: Any) -> Any:
            whole = context.make_array(kind)(context, builder, value)
            return cgutils.get_item_pointer(context, builder, kind, whole, indices, wraparound=True)

        start, rows, units = (builder.load(pointer(places, values[1], values[2], number(one))) for one in range(3))
        part, size = context.make_array(array)(context, builder), context.get_abi_sizeof(ir.FloatType())
        context.populate_array(
            part,
            data=pointer(array, values[0], start, number(0), number(0)),
            shape=[rows, units, number(LANES)],
            strides=[builder.mul(units, number(LANES * size)), number(LANES * size), number(size)],
            itemsize=size,
            meminfo=None,
        )
        return part._getvalue()

    return array(array, places, types.intp), lower


@intrinsic
def unit(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column]`: a vector, or a number if the array has no lanes because all networks share it."""
    return (Vector(1) if array.ndim == 3 else types.float32)(array, row, column), _load


@intrinsic
def tile(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + TILE]` of a packed array."""
    return Vector(TILE)(array, row, column), _load


@intrinsic
def strip(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """`array[row, column : column + STRIP]` of a packed array."""
    return Vector(STRIP)(array, row, column), _load


@intrinsic
def store(typing: Any, array: Any, row: Any, column: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[3], _address(context, builder, signature, values, values[3].type), align=4)

    return types.void(array, row, column, value), lower


@intrinsic
def prefetch(typing: Any, array: Any, row: Any, column: Any) -> Any:
    """Start bringing `array[row, column]` to the second cache, and go on without waiting."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        address, number = _address(context, builder, signature, values, _BYTE), ir.IntType(32)
        function = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        to_read, second_cache, data = number(0), number(2), number(1)
        declared = cgutils.get_or_insert_function(builder.module, function, "llvm.prefetch.p0")
        builder.call(declared, [address, to_read, second_cache, data])

    return types.void(array, row, column), lower


@intrinsic
def zero_unit(typing: Any) -> Any:
    return Vector(1)(), lambda context, builder, signature, values: Vector(1).llvm(None)


@intrinsic
def zero_strip(typing: Any) -> Any:
    return Vector(STRIP)(), lambda context, builder, signature, values: Vector(STRIP).llvm(None)


@intrinsic
def zero_tile(typing: Any) -> Any:
    return Vector(TILE)(), lambda context, builder, signature, values: Vector(TILE).llvm(None)


@intrinsic
def add_products(typing: Any, start: Any, left: Any, right: Any) -> Any:
    """The unit `start` plus the products of two tiles or strips, unit by unit."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        summed, *tiles = values
        for first in range(0, left.llvm.count, LANES):
            factors = (_pick(builder, one, list(range(first, first + LANES))) for one in tiles)
            summed = builder.fadd(summed, builder.fmul(*factors, flags=["contract"]), flags=["contract"])
        return summed

    return start(start, left, right), lower


@intrinsic
def if_positive(typing: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        tested, *choices = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered(">", tested, tested.type(None)), *choices)

    return test(test, then, otherwise), lower


@intrinsic
def root(typing: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        function = ir.FunctionType(value.llvm, [value.llvm])
        name = f"llvm.sqrt.v{value.llvm.count}f32"
        return builder.call(cgutils.get_or_insert_function(builder.module, function, name), values)

    return value(value), lower


@intrinsic
def at_least(typing: Any, value: Any, floor: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        one, other = _operands(context, builder, signature, values)
        return builder.select(builder.fcmp_ordered("<", one, other), other, one)

    return value(value, floor), lower


_MANTISSA_BITS = 23
_ROUNDER = 1.5 * 2**_MANTISSA_BITS + 127
"""Adding this rounds a float32 to a whole number, and leaves that in the lowest bits with the exponent's bias."""


@intrinsic
def _lowest_bits_as_exponent(typing: Any, value: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        bits = ir.VectorType(ir.IntType(32), value.llvm.count)
        return builder.bitcast(builder.shl(builder.bitcast(values[0], bits), bits(_MANTISSA_BITS)), value.llvm)

    return value(value), lower


@inlined
def exponential(value: Any) -> Any:
    """exp(value), within 1e-5 of its size between -80 and 80, and with no call out of the vector registers."""
    rounded = value * (1 / math.log(2)) + _ROUNDER
    x = value - (rounded - _ROUNDER) * math.log(2)
    return (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * (1 / 120)))))) * _lowest_bits_as_exponent(rounded)
