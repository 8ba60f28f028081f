"""Context as users make it by hand: scipy's filters into a file, and Pyspatialml on that file.

It runs in the peers' environment, and derives the same bands as Terraglass's `CONTEXT=1,3,7`.
"""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np
import rasterio
from pyspatialml import Raster
from scipy.ndimage import uniform_filter
from sklearn.decomposition import PCA
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from timing import resident_megabytes, time_calls

SIDES = (3, 7, 15)


def with_context(bands: np.ndarray, components: object) -> list[np.ndarray]:
    planes = [*bands, *(uniform_filter(band, side) for band in bands for side in SIDES)]
    scores = components.transform(bands.reshape(len(bands), -1).T).astype(np.float32)
    for score in np.ascontiguousarray(scores.T).reshape(-1, *bands.shape[1:]):
        for side in SIDES:
            variance = uniform_filter(score * score, side) - uniform_filter(score, side) ** 2
            planes.append(np.sqrt(np.maximum(variance, 0)))
    return planes


def main(nodes: str, samples_file: str, scene: str, out: str) -> None:
    samples, stacked = np.load(samples_file), Path(out).with_name("context.tif")
    with rasterio.open(scene) as source:
        corner = source.read(window=((0, 512), (0, 512)), out_dtype="float32")
    components = make_pipeline(StandardScaler(), PCA(2)).fit(corner.reshape(len(corner), -1).T)
    table = np.array(with_context(corner, components))[:, samples["rows"], samples["columns"]].T
    network = MLPClassifier([int(nodes)], random_state=0)
    model = make_pipeline(StandardScaler(), network).fit(table, samples["classes"])

    def classify() -> None:
        with rasterio.open(scene) as source:
            planes = with_context(source.read(out_dtype="float32"), components)
            layout = {"count": len(planes), "dtype": "float32", "interleave": "band"}
            with rasterio.open(stacked, "w", **{**source.profile, **layout}) as file:
                for number, plane in enumerate(planes, start=1):
                    file.write(plane, number)
        del planes
        Raster(str(stacked)).predict(model, out, dtype="uint8", nodata=0).close()

    timing = time_calls(classify)
    timing.megabytes = resident_megabytes(peak=True)
    timing.send()


if __name__ == "__main__":
    main(*sys.argv[1:])
