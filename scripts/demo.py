"""Map the demo scene with the automatic method, and assess the map, through qgis_process."""

from __future__ import annotations

import demo_data
from qgis_profile import ROOT, temporary_profile

RESULTS = ROOT / "build" / "demo"


def main() -> None:
    demo_data.download()
    RESULTS.mkdir(exist_ok=True)
    with temporary_profile() as profile:
        print("Training the automatic method on five Landsat 7 bands of North Carolina", flush=True)
        trained = profile.run(
            "terraglass:train_auto",
            {
                "RASTERS": demo_data.BANDS,
                "TRAINING": demo_data.POLYGONS,
                "CLASS_FIELD": demo_data.CLASS_FIELD,
                "MODEL": RESULTS / "landcover.tgmodel",
                "OUTPUT": RESULTS / "landcover.tif",
                "REPORT": RESULTS / "report.html",
            },
        )
        print("Assessing the map on points that had no part in training", flush=True)
        assessed = profile.run(
            "terraglass:assess_accuracy",
            {
                "MAP": trained["OUTPUT"],
                "REFERENCE": demo_data.POINTS,
                "CLASS_FIELD": demo_data.CLASS_FIELD,
                "REPORT": RESULTS / "accuracy.html",
            },
        )
    print(f"\nAccuracy: {assessed['ACCURACY']:.1%} on independent points all over the map")
    print(f"          {trained['ACCURACY']:.1%} on held-out drawn areas, which are easier")
    print(f"Map:      {trained['OUTPUT']}")
    print(f"Reports:  {trained['REPORT']} (with a picture of the map)")
    print(f"          {assessed['REPORT']}")
    print(f"Model:    {trained['MODEL']}")


if __name__ == "__main__":
    main()
