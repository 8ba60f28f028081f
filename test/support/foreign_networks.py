"""Small SNNS and ONNX files, and the output nodes of a model."""

import numpy as np

from terraglass.core.methods.mlp.forward import NetworkPredictor

# Two inputs, two hidden units of different kinds, and outputs with links that skip them.
SNNS = """SNNS network definition file V1.4-3D

network name : shore
no. of units : 6
no. of connections : 10

learning function : Std_Backpropagation
update function   : Topological_Order

type definition section :

name | act func | out func     |sites
-----|----------|--------------|-----
soft | Act_TanH | Out_Identity |
-----|----------|--------------|-----

unit default section :

act | bias | st | subnet | layer | act func     | out func
----|------|----|--------|-------|--------------|-------------
0.0 | 0.25 | h  |      0 |     1 | Act_Logistic | Out_Identity
----|------|----|--------|-------|--------------|-------------

unit definition section :

no. | typeName | unitName | act | bias | st | position | act func | out func | sites
----|----------|----------|-----|------|----|----------|----------|----------|------
  1 |          | red      | 0.0 |  0.0 | i  | 1, 1, 0  |||
  2 |          | nir      | 0.0 |  0.0 | i  | 1, 2, 0  |||
  3 | soft     |          | 0.0 | -0.5 | h  | 2, 1, 0  |||
  4 |          |          | 0.0 |  9.0 |    | 2, 2, 0  | Act_Identity |          |
  5 |          | water    | 0.0 |      | o  | 3, 1, 0  |||
  6 |          | land     | 0.0 |  1.5 | o  | 3, 2, 0  |||
----|----------|----------|-----|------|----|----------|----------|----------|------

connection definition section :

target | site | source:weight
-------|------|---------------------
     3 |      |  2:-2.0,  1: 1.0
     4 |      |  1: 0.5,  3: 3.0
     5 |      |  3: 2.0,  4:-1.0,
                 1: 0.75
     6 |      |  3:-2.0,  4: 1.0,  2: 0.1
-------|------|---------------------
"""


def snns_outputs(red, nir):
    third = np.tanh(red - 2 * nir - 0.5)
    fourth = 0.5 * red + 3 * third
    nets = [2 * third - fourth + 0.75 * red + 0.25, -2 * third + fourth + 0.1 * nir + 1.5]
    return 1 / (1 + np.exp(-np.stack(nets, axis=1)))


def onnx_chain(*steps, shape=("n", 4), opset=17):
    """Steps are (operator, constant operands…, attributes), each fed by the one before."""
    from onnx import TensorProto, helper, numpy_helper

    nodes, constants = [], []
    for index, (operator, *rest) in enumerate(steps):
        attributes = rest.pop() if rest and isinstance(rest[-1], dict) else {}
        names = [f"t{index}"]
        for operand in rest:
            if not isinstance(operand, str):
                array = np.asarray(operand)
                array = array.astype(np.float32) if array.dtype.kind == "f" else array
                constants.append(numpy_helper.from_array(array, f"c{len(constants)}"))
                operand = constants[-1].name
            names.append(operand)
        nodes.append(helper.make_node(operator, names, [f"t{index + 1}"], **attributes))
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, sizes)]
        for name, sizes in (("t0", shape), (f"t{len(steps)}", None))
    ]
    graph = helper.make_graph(nodes, "test", *ends, constants)
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", opset)])


def weights(*shape):
    return np.random.default_rng(shape).normal(0, 0.7, shape)


def output_nodes(model, table):
    """(samples, classes)."""
    predictor = model.predictor()
    assert isinstance(predictor, NetworkPredictor)
    return predictor.nodes(model.encoding.encode(np.asarray(table).T))[1].T
