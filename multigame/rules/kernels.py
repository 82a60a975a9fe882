"""A game's compiled functions, and how they are handed to the compiled search."""

from functools import cache
from typing import Any, NamedTuple

from numba import types
from numba.core import cgutils
from numba.extending import NativeValue, models, register_model, typeof_impl, unbox

from multigame.rules.jit import kernel
from multigame.rules.state import Array, State


@kernel
def no_keys(state: State, keys: Array) -> None:
    """The `keys` kernel of a game that lets positions repeat."""


class Kernels(NamedTuple):
    """A game's compiled rules. Only `play` changes the state; outputs arrive filled with zeros."""

    play: Any
    """`(state, action)`: make a legal move, and set `state[TO_PLAY]` to whoever moves next."""
    legal: Any
    """`(state, mask)`: mark the legal actions of a live game. There must be at least one."""
    outcome: Any
    """`(state) -> BLACK | WHITE | DRAW | ONGOING`."""
    observe: Any
    """`(state, planes, scalars)`: the mover's view, as bool [planes, cells] and float [scalars]."""
    keys: Any = no_keys
    """`(state, keys)`: a uint64 for the position after each legal action, the pass included.

    Gives the game positional superko: any move but a pass is then refused if its key has been
    seen. The pass must keep the key as it is, and must always be legal.
    """

    @cache  # noqa: B019 - kernels live as long as the process
    def addresses(self) -> tuple[int, ...]:
        """Where each function's machine code is, once it has been compiled."""
        compiled = (each.get_compile_result(s) for each, s in zip(self, SIGNATURES, strict=True))
        return tuple(c.library.get_pointer_to_function(c.fndesc.llvm_func_name) for c in compiled)


_STATE = types.int16[::1]
SIGNATURES = Kernels(
    play=types.void(_STATE, types.int64),
    legal=types.void(_STATE, types.bool_[::1]),
    outcome=types.int64(_STATE),
    observe=types.void(_STATE, types.bool_[:, ::1], types.float32[::1]),
    keys=types.void(_STATE, types.uint64[::1]),
)


class _KernelsType(types.NamedTuple):
    """Every game's kernels have this one type, so the search compiles once for all of them."""


_TYPE = _KernelsType([types.FunctionType(each) for each in SIGNATURES], Kernels)
register_model(_KernelsType)(models.TupleModel)
typeof_impl.register(Kernels)(lambda value, context: _TYPE)


@unbox(_KernelsType)
def _unbox(kind: _KernelsType, kernels: Any, c: Any) -> NativeValue:
    """numba would look up every address on every call, which takes 70 µs under the GIL."""
    result = cgutils.alloca_once(c.builder, c.context.get_value_type(kind), zfill=True)
    addresses = c.pyapi.call_method(kernels, "addresses")
    failed = cgutils.is_null(c.builder, addresses)
    with c.builder.if_then(c.builder.not_(failed)):
        functions = [cgutils.create_struct_proxy(each)(c.context, c.builder) for each in kind]
        for index, function in enumerate(functions):
            function.jit_addr = c.pyapi.long_as_voidptr(c.pyapi.tuple_getitem(addresses, index))
        values = [function._getvalue() for function in functions]
        c.builder.store(c.context.make_tuple(c.builder, kind, values), result)
        c.pyapi.decref(addresses)
    return NativeValue(c.builder.load(result), is_error=failed)
