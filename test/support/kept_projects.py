"""What a user would miss if a saved project did not open whole."""

import json
import zlib

from terraglass.core.maps.evaluation import EncodedCells, evaluate
from terraglass.core.maps.outputs import as_mapped
from terraglass.core.maps.products import MappedClasses


def contents(user):
    """As it is after a trip through JSON."""
    workbench = user.workbench
    held = {
        "inputs": [entry[:3] for entry in workbench.inputs.ticked],
        "classes": [entry[:3] for entry in workbench.areas.classes],
        "areas": [
            [area["class"], round(area.geometry().area())]
            for area in workbench.areas.layer.getFeatures()
        ],
        "samples": len(workbench.sampler.samples),
        "excluded": workbench.sampler.excluded.nonzero()[0].tolist(),
        "method": [
            workbench.choice.key,
            workbench.choice.method.hidden,
            workbench.choice.method.epochs,
        ],
        "retrain": workbench.choice.retrain,
        "runs": list(map(_run, workbench.runs.all)),
        "on show": [workbench.runs.current.name, workbench.runs.position],
        "layers": [
            [node.name(), node.layer().isValid(), node.layer().opacity()]
            for node in user.project.layerTreeRoot().findLayers()
        ],
        "live": sorted(
            [layer.name(), _shows(layer.live_map), layer.live_map.index, layer.scene is not None]
            for layer in user.services.live.layers
        ),
    }
    return json.loads(json.dumps(held))


def _shows(live_map):
    return {"output": "classes"}.get(live_map.name, live_map.name) or live_map.kind


def _run(run):
    model = run.model
    product = MappedClasses(as_mapped(model, model.predictor(model.epochs[-1])), model.legend)
    (classes,) = evaluate([product], EncodedCells(model.encoding, run.stack.read()))
    return {
        "name": run.name,
        "epochs": list(model.epochs),
        "branched at": run.branched_at,
        "matrix": run.validation and run.validation.matrix.counts.tolist(),
        "map": zlib.crc32(classes.astype("uint8").tobytes()),
    }
