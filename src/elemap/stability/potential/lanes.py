"""Sixteen float32 numbers as one Numba value, which LLVM keeps in the widest registers it has.

The potential's loops run over channels that come in multiples of 16. Left to Numba's vectoriser,
such short loops lose most of their time to remainder and overlap checks.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__("Lanes")


_LANES = _LanesType()
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [index]), _VECTOR.as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    """`load(array, index)` reads from a place in a contiguous array, counted as if it were flat."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), emit


def _store(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`store(array, index, value)` writes where `load` reads."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), emit


def _spread(_: Any, number: Any) -> Any:
    """`spread(number)` puts one number in every lane."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        first = builder.insert_element(_VECTOR(None), values[0], ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), WIDTH)(None))

    return _LANES(types.float32), emit


def _registers(_: Any, count: Any) -> Any:
    """`registers(7)` is room for so many values: on the stack, or in registers once unrolled."""

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        room = cgutils.alloca_once(builder, ir.ArrayType(_VECTOR, count.literal_value))
        return builder.bitcast(room, _VECTOR.as_pointer())

    return types.CPointer(_LANES)(count), emit


def _define(operation: Any, instruction: str) -> None:
    def result(left: Any, right: Any) -> Any:
        return _LANES if left == right == _LANES else None

    def emit(_: Any, builder: Any, signature: Any, values: Any) -> Any:
        return getattr(builder, instruction)(*values, flags=("contract", "nsz"))

    type_callable(operation)(lambda _: result)
    lower_builtin(operation, _LANES, _LANES)(emit)


_define(operator.add, "fadd")
_define(operator.iadd, "fadd")
_define(operator.mul, "fmul")

load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
spread: Any = intrinsic(_spread)
registers: Any = intrinsic(prefer_literal=True)(_registers)
