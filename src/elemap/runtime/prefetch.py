"""Lets a kernel ask for memory before it needs it."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """`prefetch(array, index)` starts loading that item's cache line. Any index is safe."""

    def emit(context: Any, builder: Any, _: Any, values: Any) -> None:
        data, number = context.make_array(array)(context, builder, values[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(data, [values[1]]), cgutils.voidptr_t)
        shape = ir.FunctionType(ir.VoidType(), [address.type, number, number, number])
        function = cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0")
        builder.call(function, [address, number(0), number(2), number(1)])  # Data, to be read soon.

    return types.void(array, types.intp), emit


prefetch: Any = intrinsic(_prefetch)
