"""An ONNX graph with an int8 trunk, from a trace of the network on some recent positions.

`torch.onnx.export` takes seconds and knows no activation ranges. Self-play needs a new graph for
every task in every round, so the dozen operations of the network are translated here, in
milliseconds. The trace's own tensors give the ranges.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper
from torch import Tensor

from multigame.model.trace import Trace

INPUT = "inputs"
CHANNELS_LAST = (0, 2, 3, 1)


class UnsupportedError(Exception):
    """The network does something that has no translation."""


class Quantised(NamedTuple):
    """Names in the graph, in the order that ONNX's quantised operations take them."""

    values: str
    scale: str
    zero_point: str


class Graph:
    """Each `_op_NAME` translates the torch function NAME, and takes its arguments."""

    def __init__(self, trace: Trace, weight_levels: int) -> None:
        self._trace = trace
        self._weight_levels = weight_levels
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []
        self._floats = {id(trace.source): INPUT}
        self._quantised: dict[int, Quantised] = {}
        self._boards: dict[int, Tensor] = {}  # What each channels-last view is a view of.
        self._scales: dict[str, float] = {}
        self._readers: dict[int, set[str]] = defaultdict(set)
        for call in trace.calls:
            for tensor in call.tensors():
                self._readers[id(tensor)].add(call.name)
        for call in trace.calls:
            translate = getattr(self, f"_op_{call.name.strip('_')}", None)
            if translate is None or any(call.result is each for each in call.tensors()):
                raise UnsupportedError(call.name)
            self._result = call.result
            try:
                name = translate(*call.args, **call.kwargs)
            except (TypeError, AttributeError) as error:  # A form of it that our blocks never use.
                raise UnsupportedError(f"{call.name}: {error}") from None
            if isinstance(name, Quantised):
                self._quantised[id(call.result)] = name
            else:
                self._floats[id(call.result)] = name

    def serialise(self) -> bytes:
        names, floats = [self._float(each) for each in self._trace.outputs], onnx.TensorProto.FLOAT
        graph = helper.make_graph(
            self._nodes,
            "network",
            [
                helper.make_tensor_value_info(
                    INPUT, floats, ["batch", *self._trace.source.shape[1:]]
                )
            ],
            [helper.make_tensor_value_info(name, floats, None) for name in names],
            self._constants,
        )
        opsets = [helper.make_opsetid("", 18), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=9).SerializeToString()

    def _node(self, kind: str, *inputs: str | Tensor, **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._float(each) for each in inputs]
        output = f"n{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, names, [output], **attributes))
        return output

    def _constant(self, value: Any, dtype: type = np.float32) -> str:
        name = f"c{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def _float(self, tensor: Tensor) -> str:
        if id(tensor) in self._quantised and id(tensor) not in self._floats:
            self._floats[id(tensor)] = self._node("DequantizeLinear", *self._quantised[id(tensor)])
        return self._floats.get(id(tensor)) or self._constant(tensor.detach().numpy())

    def _grid(self, tensor: Tensor) -> tuple[str, str]:
        """The scale and zero point that cover a tensor. Before a ReLU, clipping does its job."""
        values = tensor.numpy()
        low = 0.0 if self._readers[id(tensor)] == {"relu"} else min(0.0, values.min())
        scale = (max(values.max(), 1e-6) - low) / 255
        self._scales[name := self._constant(scale)] = scale
        return name, self._constant(np.round(-low / scale), np.uint8)

    def _int8(self, tensor: Tensor) -> Quantised:
        if id(tensor) not in self._quantised:
            grid = self._grid(tensor)
            self._quantised[id(tensor)] = Quantised(
                self._node("QuantizeLinear", tensor, *grid), *grid
            )
        return self._quantised[id(tensor)]

    def _op_conv2d(
        self,
        x: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Any = 1,
        padding: Any = 0,
        dilation: Any = 1,
        groups: int = 1,
    ) -> Quantised:
        source, kernels = self._int8(x), weight.detach().numpy()
        scales = np.abs(kernels).max(axis=(1, 2, 3)).clip(min=1e-6) / self._weight_levels
        biases = 0 * scales if bias is None else bias.detach().numpy()
        # An input that is always zero has so fine a scale that the bias could overflow.
        scales = scales.clip(min=np.abs(biases) / (self._scales[source.scale] * 2**30))
        biases = (biases / (scales * self._scales[source.scale])).round()
        grid = self._grid(self._result)
        values = self._node(
            "QLinearConv",
            *source,
            self._constant((kernels / scales[:, None, None, None]).round(), np.int8),
            self._constant(scales),
            self._constant(0 * scales, np.int8),
            *grid,
            self._constant(biases, np.int32),
            strides=np.resize(stride, 2).tolist(),
            pads=np.resize(padding, 4).tolist(),
            dilations=np.resize(dilation, 2).tolist(),
            group=groups,
        )
        return Quantised(values, *grid)

    def _op_add(self, a: Tensor, b: Tensor) -> str | Quantised:
        if id(a) not in self._quantised and id(b) not in self._quantised:
            return self._node("Add", a, b)
        grid = self._grid(self._result)
        inputs = (*self._spread(a), *self._spread(b), *grid)
        return Quantised(self._node("QLinearAdd", *inputs, domain="com.microsoft"), *grid)

    def _spread(self, x: Tensor) -> Quantised:
        """One value per channel, as a whole board: QLinearAdd is slow to broadcast."""
        own, board = self._int8(x), self._result.shape[2:]
        if x.dim() != 4 or x.shape[2:] != (1, 1) or board == (1, 1):
            return own
        values, channels = own.values, x.shape[1]
        for kind, shape in (
            ("Reshape", [-1, 1, channels]),
            ("Tile", [1, board.numel(), 1]),
            ("Reshape", [-1, *board, channels]),
        ):
            values = self._node(kind, values, self._constant(shape, np.int64))
        return own._replace(values=self._node("Transpose", values, perm=[0, 3, 1, 2]))

    def _op_relu(self, x: Tensor, inplace: bool = False) -> str | Quantised:
        if id(x) in self._quantised and self._readers[id(x)] == {"relu"}:
            return self._quantised[id(x)]
        return self._node("Relu", x)

    def _op_sigmoid(self, x: Tensor) -> str:
        return self._node("Sigmoid", x)

    def _op_mean(self, x: Tensor, dim: Sequence[int], keepdim: bool = False) -> str:
        axes = self._constant(np.ravel(dim), np.int64)
        return self._node("ReduceMean", x, axes, keepdims=int(keepdim))

    def _op_sub(self, a: Tensor, b: Tensor) -> str:
        return self._node("Sub", a, b)

    def _op_linear(self, x: Tensor, weight: Tensor, bias: Tensor | None = None) -> str | Quantised:
        if id(x) in self._boards and id(self._boards[id(x)]) in self._quantised:
            board = self._op_conv2d(self._boards[id(x)], weight[:, :, None, None], bias)
            return board._replace(values=self._node("Transpose", board.values, perm=CHANNELS_LAST))
        product = self._node("MatMul", x, weight.T)
        return product if bias is None else self._node("Add", product, bias)

    def _op_layer_norm(
        self, x: Tensor, shape: Sequence[int], weight: Tensor, bias: Tensor, eps: float
    ) -> str:
        return self._node("LayerNormalization", x, weight, bias, axis=-len(shape), epsilon=eps)

    def _op_scaled_dot_product_attention(
        self, query: Tensor, key: Tensor, value: Tensor, bias: Tensor
    ) -> str:
        scores = self._node("MatMul", query, self._node("Transpose", key, perm=[0, 1, 3, 2]))
        scores = self._node("Mul", scores, self._constant(query.shape[-1] ** -0.5))
        weights = self._node("Softmax", self._node("Add", scores, bias), axis=-1)
        return self._node("MatMul", weights, value)

    def _op_softmax(self, x: Tensor, dim: int) -> str:
        return self._node("Softmax", x, axis=dim)

    def _op_sum(self, x: Tensor, dims: Sequence[int]) -> str:
        return self._node("ReduceSum", x, self._constant(np.ravel(dims), np.int64), keepdims=0)

    def _op_mul(self, a: Tensor, b: Tensor | float) -> str:
        return self._node("Mul", a, b if isinstance(b, Tensor) else self._constant(b))

    def _op_adaptive_max_pool2d(self, x: Tensor, size: int, return_indices: bool = False) -> str:
        if size != 1:
            raise UnsupportedError(f"pooling to size {size}")
        return self._node("ReduceMax", x, self._constant([2, 3], np.int64))

    def _op_cat(self, tensors: Sequence[Tensor], dim: int) -> str:
        return self._node("Concat", *tensors, axis=dim)

    def _op_select(self, x: Tensor, dim: int, index: int) -> str:
        return self._node("Gather", x, self._constant(index, np.int64), axis=dim)

    def _op_permute(self, x: Tensor, *order: int) -> str:
        if order == CHANNELS_LAST:
            self._boards[id(self._result)] = x
        return self._node("Transpose", x, perm=order)

    def _op_reshape(self, x: Tensor, *_: Any) -> str:
        return self._node("Reshape", x, self._constant([-1, *self._result.shape[1:]], np.int64))

    _op_flatten = _op_reshape
