"""Open a downloaded satellite product as one raster."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from qgis.core import QgsProcessingParameterFile, QgsProcessingParameterRasterDestination

from ...core.base.defaults import EXTENSIONS
from ...core.rasters.settings import BANDS, MASK_VALUES
from ..base import Algorithm, Group
from ..parameters import common as shared
from ..resources import tr

if TYPE_CHECKING:
    from ..jobs.job import Job

PRODUCT_FILTER = "Satellite products (*.zip *.tar MTD_MSIL*.xml *_MTL.* HLS.*.tif);;All files (*)"


class SceneDestination(QgsProcessingParameterRasterDestination):
    """A raster output that is a VRT, unless the user names a GeoTIFF."""

    def clone(self) -> SceneDestination:
        copy = SceneDestination(self.name(), self.description())
        copy.fromVariantMap(self.toVariantMap())
        return copy

    def defaultFileExtension(self) -> str:
        return "vrt"

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["vrt", *EXTENSIONS]

    def createFileFilter(self) -> str:
        return f"{tr('VRT files')} (*.vrt);;{tr('GeoTIFF files')} (*.tif)"


class OpenScene(Algorithm):
    key = "open_scene"
    title = "Open a satellite scene"
    section = Group.START
    summary = (
        "Opens a Sentinel-2, Landsat or HLS product as it was downloaded, in true colour. Its "
        "bands hold reflectance and are named by what they measure, and its clouds and their "
        "shadows are nodata.\n\nThe result is a small VRT that reads the product, so keep the "
        "product where it is. Every tool also takes the product itself among its rasters."
    )
    keywords = (
        *("sentinel-2", "landsat", "hls", "import", "download", "zip", "tar", "safe", "mtl"),
        *("reflectance", "cloud mask", "band stack", "preprocessing"),
    )

    def declare(self) -> list[Any]:
        return [
            shared.described(
                QgsProcessingParameterFile("PRODUCT", "Product", fileFilter=PRODUCT_FILTER),
                "The ZIP or tar file. If it is unpacked, its folder, its MTD or MTL file, or any "
                "band file of HLS.",
            ),
            *map(shared.parameter_for, (BANDS, MASK_VALUES)),
            shared.described(
                SceneDestination("OUTPUT", "Scene"),
                "A VRT of named reflectance bands. A name that ends in .tif gets a full copy.",
            ),
        ]

    def compute(self, job: Job) -> dict[str, Any]:
        from ...core.rasters.scene_file import open_scene

        job.method_name = open_scene(
            job.text("PRODUCT"),
            job.outputs["OUTPUT"],
            bands=job.setting(BANDS),
            mask_values=job.setting(MASK_VALUES),
            progress=job.progress,
            staging=job.staging,
        )
        return {}
