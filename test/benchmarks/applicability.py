"""Time a class map with its applicability on ten million cells, in this or another checkout.

python test/benchmarks/applicability.py [CHECKOUT]
"""

import os
import runpy
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).resolve().parents[2]
SIDE = 3238


def main():
    checkout = Path(sys.argv[1]) if sys.argv[1:] else HERE
    sys.path += [str(checkout / "test/support"), str(HERE / "scripts")]
    runpy.run_path(str(checkout / "test/conftest.py"))  # loads that checkout as `terraglass`
    import terraglass.core as tg
    from scenes import CLASS_FIELD, Scene

    scene, progress = Scene(SIDE), tg.Progress(threads=os.cpu_count())
    scene.build()
    stack = tg.Stack.open([scene.raster])
    samples = tg.sample_areas(stack, tg.read_areas(scene.polygons, CLASS_FIELD, stack.grid.crs))
    model = tg.train(tg.MLP(), stack, samples, folds=0).model
    with tempfile.TemporaryDirectory() as folder:
        for names in (["output"], ["output", "applicability"]):
            paths, seconds = {name: Path(folder) / f"{name}.tif" for name in names}, []
            for _ in range(2):
                start = time.perf_counter()
                tg.classify(model, stack, **paths, progress=progress)
                seconds.append(time.perf_counter() - start)
            print(f"{' and '.join(names)}: {min(seconds):.2f} s")


if __name__ == "__main__":
    main()
