"""The settings that say how rasters are read."""

from __future__ import annotations

from ..base.settings import Choice, Text, named

MOSAIC, SEPARATE = "Mosaic", "Separate"

BANDS = named(
    "BANDS",
    Text(
        "Bands",
        "",
        "Some of the bands, by number or name, counting through all the rasters: 1-4, B8A. "
        "7:categorical or 8:angle sets one band's kind. Left out, every band is used, apart from "
        "a satellite product's thermal and other optional bands.",
        advanced=True,
    ),
)
FILL = named(
    "FILL",
    Text(
        "Fill value",
        "",
        "A value that stands for no data though the rasters do not say so, such as 0 in a border. "
        "Left out, it is detected. With “none”, every undeclared value is data.",
        advanced=True,
    ),
)
MASK_VALUES = named(
    "MASK_VALUES",
    Text(
        "Mask values",
        "",
        "What the mask, or else the rasters' own quality band, leaves out: values (3, 8-10), bits "
        "(bits 1-4), or “none” to keep the clouds. Left out, SCL, QA_PIXEL and Fmask leave out "
        "clouds and shadows, and any other mask every value but 0.",
        advanced=True,
    ),
)
TILES = named(
    "TILES",
    Choice(
        "Tiles",
        "Detect",
        "Whether rasters with the same bands that cover different places are joined in one mosaic, "
        "or are separate inputs where they overlap. If it cannot be detected, you are asked.",
        ("Detect", MOSAIC, SEPARATE),
        advanced=True,
    ),
)
