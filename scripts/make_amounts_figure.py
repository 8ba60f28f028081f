"""Draw the manual's picture of zinc along the Meuse, with its bounds."""

from __future__ import annotations

import sys
from dataclasses import replace

import numpy as np

import demo_data
from qgis_profile import ROOT, temporary_profile

TITLES = {"lower": "Lower 90 % bound", "output": "Prediction", "upper": "Upper 90 % bound"}


def main() -> None:
    import terraglass.core as tg
    from terraglass.core.maps.evaluation import EncodedCells, evaluate
    from terraglass.core.maps.outputs import make_products
    from terraglass.core.reports.map_pictures import value_panels

    folder = demo_data.download(demo_data.MEUSE)
    rasters = [folder / f"{name}.tif" for name in ("dem", "dist", "ffreq", "soil")]
    stack = tg.Stack.open(rasters, bands="3-4:categorical")
    points = tg.read_areas(folder / "meuse.shp", "zinc", stack.grid.crs)
    samples = tg.sample_quantity(stack, points, log=True)
    model = tg.train(tg.MLPRegressor(), samples, kriging=True).model
    cells = stack.read()
    maps = evaluate(make_products(model, None, TITLES), EncodedCells(model.encoding, cells))
    planes = np.where(cells.valid, np.vstack(maps), np.nan)
    zinc = replace(model.target, name="Zinc, mg/kg", usual_range=(100, 2_000))
    picture = value_panels(planes, list(TITLES.values()), stack.grid, zinc, "")
    (ROOT / "docs/images/zinc.png").write_bytes(picture.data)


if __name__ == "__main__":
    # A checkout can have any name, and the profile links to it as `terraglass`.
    with temporary_profile() as profile:
        sys.path.append(str(profile.plugins_folder))
        main()
