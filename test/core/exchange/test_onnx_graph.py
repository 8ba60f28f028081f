import numpy as np
import pytest

from foreign_networks import onnx_chain, output_nodes, weights
from terraglass.core.base.errors import InputError
from terraglass.core.exchange.networks.importing import import_network

onnx = pytest.importorskip("onnx")
onnxruntime = pytest.importorskip("onnxruntime")

CELLS = weights(200, 4).astype(np.float32) * 3
LINEAR = ("Gemm", weights(6, 4), weights(6), {"transB": 1})
LAST = ("Gemm", weights(3, 6), weights(3), {"transB": 1})
NORM = ("BatchNormalization", weights(6), weights(6) + 1, weights(6) - 1, weights(6) ** 2 + 0.1)
DENSE = [("MatMul", weights(4, 6)), ("Add", weights(6))]
GRAPHS = {
    "pytorch": [LINEAR, ("Relu",), LAST],
    "normalised": [LINEAR, NORM, ("Tanh",), NORM, ("Dropout",), LAST, ("Softmax", {"axis": 1})],
    "keras": [
        ("Sub", weights(1, 4)),
        ("Div", weights(4) + 3),
        *DENSE,
        ("Sigmoid",),
        ("MatMul", weights(6, 3)),
        ("Softmax",),
    ],
    "linear twice": [("Flatten",), *DENSE, ("Gemm", weights(6, 2), weights(2), {"alpha": 0.5})],
    "activated inputs": [("Mul", 0.5), ("Tanh",), *DENSE, ("Sigmoid",), ("Mul", 2.0), ("Neg",)],
}


@pytest.fixture
def imported(tmp_path):
    def load(graph):
        (tmp_path / "net.onnx").write_bytes(graph.SerializeToString())
        return import_network(tmp_path / "net.onnx")

    return load


def runtime(graph, cells):
    session = onnxruntime.InferenceSession(graph.SerializeToString())
    return session.run(None, {session.get_inputs()[0].name: cells})


@pytest.mark.parametrize("name", GRAPHS)
def test_output_nodes_match_onnxruntime(imported, name):
    graph = onnx_chain(*GRAPHS[name])
    outputs = output_nodes(imported(graph), CELLS)
    np.testing.assert_allclose(outputs, runtime(graph, CELLS)[0], atol=2e-5)


def test_a_patch_that_is_flattened_has_an_input_for_each_value(imported):
    graph = onnx_chain(("Reshape", [-1, 4]), LINEAR, shape=("n", 2, 2))
    expected = runtime(graph, CELLS.reshape(-1, 2, 2))[0]
    np.testing.assert_allclose(output_nodes(imported(graph), CELLS), expected, atol=1e-5)


def test_a_single_logit_gives_two_classes_with_its_probabilities(imported, caplog):
    graph = onnx_chain(("MatMul", weights(4, 1)))
    yes = 1 / (1 + np.exp(-runtime(graph, CELLS)[0]))
    outputs = output_nodes(imported(graph), CELLS)
    np.testing.assert_allclose(outputs, np.hstack([1 - yes, yes]), atol=1e-6)
    assert "read as a logit" in caplog.text


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("labels", [["water", "crop", "forest"], [40, 7]])
@pytest.mark.parametrize("scaler", ["StandardScaler", "MinMaxScaler", "RobustScaler"])
def test_a_skl2onnx_pipeline_keeps_its_scaler_and_labels(imported, scaler, labels):
    skl2onnx = pytest.importorskip("skl2onnx")
    from sklearn import neural_network, pipeline, preprocessing

    cells = CELLS * 100 + 2000
    steps = getattr(preprocessing, scaler)(), neural_network.MLPClassifier((5, 4), random_state=0)
    classes = np.array(labels)[CELLS[:, : len(labels)].argmax(axis=1)]
    graph = skl2onnx.to_onnx(pipeline.make_pipeline(*steps).fit(cells, classes), cells[:1])
    model, (predicted, shares) = imported(graph), runtime(graph, cells)
    expected = [[row[label] for label in model.legend.labels] for row in shares]
    np.testing.assert_allclose(output_nodes(model, cells), expected, atol=1e-5)
    assert (np.array(model.legend.labels)[model.predict_samples(cells)] == predicted).all()


@pytest.mark.parametrize(
    ("steps", "reason"),
    [
        ([("LSTM", weights(1, 8, 4), weights(1, 8, 2))], "recurrent network"),
        ([("Conv", weights(1, 1, 3))], "convolutional network"),
        ([LINEAR, ("Gelu",)], "Gelu step cannot be read"),
        ([("MatMul", weights(4, 4)), ("Add", "t0")], "joins two branches"),
        ([LINEAR, ("Softmax", {"axis": 0})], "does not run along the nodes"),
        ([LINEAR, ("Softmax",), LAST], "softmax before its last layer"),
        ([LINEAR, ("Cast", {"to": 7}), LAST], "rounds the values"),
        ([LAST], r"shape \(6, 3\) do not fit 4 values"),
        ([("Div", 0.0), LINEAR], "NaN, infinite or enormous"),
        ([("Identity",)], "no dense layers"),
    ],
)
def test_other_networks_are_refused_with_the_reason(imported, steps, reason):
    with pytest.raises(InputError, match=reason):
        imported(onnx_chain(*steps))


def test_weights_in_another_file_are_not_read(tmp_path):
    path = tmp_path / "net.onnx"
    onnx.save(onnx_chain(LINEAR), path, save_as_external_data=True, size_threshold=0)
    with pytest.raises(InputError, match="keeps its weights in another file"):
        import_network(path)


def test_a_giant_declared_input_is_refused_before_anything_is_allocated(imported):
    with pytest.raises(InputError, match="the limit is 2,000"):
        imported(onnx_chain(LINEAR, shape=("n", 10**12)))
