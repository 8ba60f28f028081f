"""A made scene whose classes follow known rules, with two inputs that play no part.

Water lies where infrared is low. Elsewhere, forest lies where height is high, and grass where it
is low. The amount rises with height, and falls with infrared half as fast.
"""

import numpy as np

import terraglass.core as tg
from synthetic import write_raster

INPUTS = ("noise", "infrared", "height", "static")
WATER, FOREST, GRASS = "1", "2", "3"


class KnownRules:
    def __init__(self, folder):
        self.values = np.random.default_rng(0).uniform(0, 100, (4, 50, 60)).astype(np.float32)
        _, self.infrared, self.height, _ = self.values
        self.classes = np.where(self.infrared < 30, 1, np.where(self.height > 50, 2, 3))
        self.rasters = [
            write_raster(folder / f"{name}.tif", plane) for name, plane in zip(INPUTS, self.values)
        ]
        self.stack = tg.Stack.open(self.rasters)
        self._labels = write_raster(folder / "labels.tif", self.classes.astype(np.uint8))
        self._amounts = write_raster(folder / "amount.tif", 2 * self.height - self.infrared)

    def model(self, method, folds=0):
        if "Regressor" in type(method).__name__:
            samples = tg.sample_quantity(self.stack, self._amounts, 1000)
        else:
            samples = tg.sample_labels(self.stack, self._labels, 400)
        return tg.train(method, samples, folds=folds).model
