"""QGIS's CRS for the text that the core holds."""

import pytest
from osgeo import osr

from terraglass.algorithms.layers.rasters import crs_of


@pytest.mark.parametrize("code", [4326, 32633, 2193, 3857, 28992])
def test_a_crs_keeps_its_code(qgis_app, code):
    reference = osr.SpatialReference()
    reference.ImportFromEPSG(code)
    assert crs_of(reference.ExportToWkt()).authid() == f"EPSG:{code}"
