"""Open the QGIS desktop with the plugin and the demo scene, leaving the user's profile alone."""

from __future__ import annotations

import sys

import demo_data
from qgis_profile import temporary_profile

if __name__ == "__main__":
    demo_data.download()
    with temporary_profile() as profile:
        # Each layer opens above the one before.
        layers = [*reversed(demo_data.BANDS), demo_data.POINTS, demo_data.POLYGONS]
        sys.exit(profile.desktop(*sys.argv[1:], *layers).returncode)
