"""Train a network on the demo scene and classify the scene, through qgis_process."""

from __future__ import annotations

import demo_data
from qgis_profile import ROOT, temporary_profile

RESULTS = ROOT / "build" / "demo"


def main() -> None:
    demo_data.download()
    RESULTS.mkdir(exist_ok=True)
    with temporary_profile() as profile:
        print("Training a network on five Landsat 7 bands of North Carolina", flush=True)
        trained = profile.run(
            "terraglass:train_mlp",
            {
                "RASTERS": demo_data.BANDS,
                "TRAINING": demo_data.POLYGONS,
                "CLASS_FIELD": demo_data.CLASS_FIELD,
                "MODEL": RESULTS / "landcover.tgmodel",
                "REPORT": RESULTS / "report.html",
            },
        )
        print("Classifying the scene", flush=True)
        classified = profile.run(
            "terraglass:classify",
            {
                "MODEL": trained["MODEL"],
                "RASTERS": demo_data.BANDS,
                "OUTPUT": RESULTS / "landcover.tif",
            },
        )
    print(f"\nAccuracy: {trained['ACCURACY']:.1%} on held-out polygons")
    print(f"Map:      {classified['OUTPUT']}")
    print(f"Report:   {trained['REPORT']}")
    print(f"Model:    {trained['MODEL']}")


if __name__ == "__main__":
    main()
