"""The settings that ask for derived bands, for Processing and the dock. Light to import."""

from __future__ import annotations

from ..base.settings import AutoNumber, Flag, Options, Text

DEFAULT_TERRAIN_RADII = "1,4,12"


class DerivedInputs(Options):
    """The bands to derive. The elevation for `terrain_radii` is a raster, and given beside them."""

    title = "Deriving inputs"

    indices = Text(
        "Spectral indices and formulas",
        "",
        "More inputs, separated by commas: names such as NDVI, EVI, SAVI, NDWI, MNDWI, NDBI, "
        "NBR, NDMI and NDRE, or formulas such as ratio = B4 / B3. The model computes them itself.",
    )
    context = Text(
        "Neighbourhood radii, such as 1,3,7",
        "",
        "Adds the local means and the texture within each radius, in cells, and the local shares "
        "of categories. This often adds several points of accuracy, and removes speckle.",
    )
    ratios = Flag(
        "Ratios between bands",
        False,
        "Adds each band's ratio to the others, which shade and haze change little. It takes up to "
        "12 positive bands, and needs no band roles.",
        advanced=True,
    )
    gradients = Text(
        "Gradient radii, such as 3,15",
        "",
        "Adds how much neighbouring cells differ within each radius, in cells. It tells rough "
        "cover, such as towns and woods, from smooth fields and water.",
        advanced=True,
    )
    shapes = Text(
        "Shape radii, such as 2,6",
        "",
        "Adds the morphological opening and closing at each radius, in cells. They tell small or "
        "narrow things, such as roads, from wide ones of the same colour.",
        advanced=True,
    )
    band_roles = Text(
        "Band roles",
        "",
        "For indices, where the rasters do not say what their bands are. Give a sensor "
        "(Sentinel-2, Landsat 7, Landsat 8, CIR, RGB, RGBN), or numbers as in red = 3, nir = 4. "
        "scale = 0.0001, offset = -0.1 turns stored numbers into reflectance.",
        advanced=True,
    )
    terrain_radii = Text(
        "Terrain radii",
        DEFAULT_TERRAIN_RADII,
        "The radii in cells at which the terrain is measured.",
        advanced=True,
    )
    height_unit = AutoNumber(
        "Metres in a unit of height",
        None,
        "0.3048 for elevations in feet. Left out, the unit comes from the raster or its CRS.",
        1e-6,
        1e6,
        advanced=True,
    )
    coordinates = Flag(
        "Use x and y as inputs",
        False,
        "Lets the model learn where classes lie. It is then of no use in any other place.",
        advanced=True,
    )
