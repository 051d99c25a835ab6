"""The lanes of the potential, whose loops run over channels that come in multiples of 16."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from elemap.runtime.lanes import Lanes, loader, spreader
from elemap.runtime.lanes import store as store

WIDTH = 16
_LANES = Lanes(types.float32, WIDTH)


def _registers(_: Any, count: Any) -> Any:
    """`registers(7)` is room for so many values: on the stack, or in registers once unrolled."""

    def emit(context: Any, builder: Any, *_: Any) -> Any:
        vector = context.get_value_type(_LANES)
        room = cgutils.alloca_once(builder, ir.ArrayType(vector, count.literal_value))
        return builder.bitcast(room, vector.as_pointer())

    return types.CPointer(_LANES)(count), emit


load, spread = loader(WIDTH), spreader(WIDTH, types.float32)
registers: Any = intrinsic(prefer_literal=True)(_registers)
