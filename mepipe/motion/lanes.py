"""A vector of 16 floats for Numba kernels, with arithmetic, loads and stores.

Numba's own vectoriser gives up on gathers, sorting networks and loops over many arrays.
LLVM lowers these vectors to whatever the processor has (AVX-512, AVX2, SSE, NEON).
Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, models, overload, register_model

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEX = ir.IntType(32)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


LANES = _Lanes()


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, len(order)), order))


def _as_vector(context: Any, builder: Any, value: Any, numba_type: Any) -> Any:
    if numba_type == LANES:
        return value
    scalar = context.cast(builder, value, numba_type, types.float32)
    return _shuffle(builder, builder.insert_element(_VECTOR(None), scalar, _INDEX(0)), [0] * WIDTH)


def _address(context: Any, builder: Any, signature: Any, arguments: Any, vector: Any = _VECTOR) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """array[start : start + 16] of a contiguous float32 array."""
    return LANES(array, types.intp), lambda *call: call[1].load(_address(*call), align=4)


@intrinsic
def store(_: Any, array: Any, start: Any, value: Any) -> Any:
    """array[start : start + 16] = value; a number fills every lane."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = _as_vector(context, builder, arguments[2], value)
        builder.store(vector, _address(context, builder, signature, arguments), align=4)

    return types.void(array, types.intp, value), emit


def _lanewise(operation: Callable[[Any, Any, Any], Any]) -> Any:
    @intrinsic
    def apply(_: Any, left: Any, right: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            a, b = (_as_vector(context, builder, *pair) for pair in zip(arguments, signature.args, strict=True))
            return operation(builder, a, b)

        return LANES(left, right), emit

    return apply


minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))


def _define_operator(function: Any, instruction: str) -> None:
    apply = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=("contract",)))

    @overload(function)
    def choose(left: Any, right: Any) -> Any:
        def run(left: Any, right: Any) -> Any:
            return apply(left, right)

        return run if LANES in (left, right) else None


_define_operator(operator.add, "fadd")
_define_operator(operator.sub, "fsub")
_define_operator(operator.mul, "fmul")
_define_operator(operator.truediv, "fdiv")


def _llvm_function(name: str) -> Any:
    @intrinsic
    def apply(_: Any, value: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            kind = ir.FunctionType(_VECTOR, [_VECTOR])
            function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{WIDTH}f32")
            return builder.call(function, arguments)

        return LANES(LANES), emit

    return apply


sqrt = _llvm_function("sqrt")
floor = _llvm_function("floor")


@intrinsic
def spread(_: Any, array: Any, start: Any, step: Any) -> Any:
    """The four values array[start + i * step], each repeated four times."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, at = _VECTOR(None), arguments[1]
        for lane in range(4):
            value = builder.load(_address(context, builder, signature, (arguments[0], at), ir.FloatType()))
            vector, at = builder.insert_element(vector, value, _INDEX(lane)), builder.add(at, arguments[2])
        return _shuffle(builder, vector, [lane // 4 for lane in range(WIDTH)])

    return LANES(array, types.intp, types.intp), emit


@intrinsic
def fold(_: Any, value: Any) -> Any:
    """Sum the four groups of four lanes, giving four numbers."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = arguments[0]
        for half in (8, 4):
            low, high = (_shuffle(builder, vector, list(range(at, at + half))) for at in (0, half))
            vector = builder.fadd(low, high)
        sums = [builder.extract_element(vector, _INDEX(lane)) for lane in range(4)]
        return context.make_tuple(builder, signature.return_type, sums)

    return types.UniTuple(types.float32, 4)(LANES), emit
