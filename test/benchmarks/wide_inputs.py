"""Inputs that nothing was tuned for, made from the benchmark's scenes and kept in the cache."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps

import numpy as np
from osgeo import gdal, ogr, osr

from scenes import CLASS_FIELD, CRS, Scene

TILED = ["TILED=YES"]


def kept(suffix: str) -> Callable[[Callable[..., object]], Callable[..., str]]:
    """Turn `write(path, scene, ...)` into a function of the rest, which writes only once."""

    def decorate(write: Callable[..., object]) -> Callable[..., str]:
        @wraps(write)
        def path_of(scene: Scene, *arguments: object) -> str:
            path = scene.folder / ("-".join(map(str, (write.__name__, *arguments))) + suffix)
            if not path.exists():
                scene.build()
                unfinished = path.with_name(f"unfinished{suffix}")
                write(str(unfinished), scene, *arguments)
                unfinished.rename(path)
            return str(path)

        return path_of

    return decorate


def tiled(scene: Scene) -> str:
    scene.build()
    return str(scene.raster)


@kept(".tif")
def corner(path: str, scene: Scene, side: int) -> None:
    gdal.Translate(path, tiled(scene), srcWin=[0, 0, side, side])


@kept(".tif")
def striped(path: str, scene: Scene) -> None:
    gdal.Translate(path, tiled(scene))


@kept(".tif")
def lzw(path: str, scene: Scene) -> None:
    gdal.Translate(path, tiled(scene), creationOptions=[*TILED, "COMPRESS=LZW"])


@kept(".jp2")
def jpeg2000(path: str, scene: Scene) -> None:
    gdal.Translate(path, tiled(scene), format="JP2OpenJPEG", creationOptions=["GMLJP2=NO"])


@kept(".tif")
def band(path: str, scene: Scene, number: int) -> None:
    gdal.Translate(path, tiled(scene), bandList=[number], creationOptions=TILED)


@kept(".tif")
def in_degrees(path: str, scene: Scene) -> None:
    gdal.Warp(path, band(scene, 4), dstSRS="EPSG:4326", dstNodata=0, creationOptions=TILED)


@kept(".tif")
def mostly_nodata(path: str, scene: Scene) -> None:
    copy = gdal.Translate(path, tiled(scene), noData=0, creationOptions=TILED)
    rows, columns = np.ogrid[: scene.size, : scene.size]
    for number in range(1, scene.bands + 1):
        plane = copy.GetRasterBand(number)
        plane.WriteArray(plane.ReadAsArray() * (abs(rows - columns) < scene.size / 20))


@kept(".tif")
def classes(path: str, scene: Scene, count: int) -> None:
    """Classes from 1, equally common, that overlap in two of the bands."""
    copy = gdal.Translate(path, band(scene, 1), outputType=gdal.GDT_Byte, creationOptions=TILED)
    source, random = gdal.Open(tiled(scene)), np.random.default_rng(0)
    shape = (scene.size, scene.size)
    first, second = (
        _ranks(source.GetRasterBand(number).ReadAsArray() * random.normal(1, 0.03, shape))
        for number in (3, 4)
    )
    copy.WriteArray(np.uint8(1 + ((first * 5).astype(int) + second) * count // 5))


@kept(".tif")
def amounts(path: str, scene: Scene) -> None:
    """A noisy ratio of two of the bands."""
    copy = gdal.Translate(path, band(scene, 1), outputType=gdal.GDT_Float32, creationOptions=TILED)
    source, random = gdal.Open(tiled(scene)), np.random.default_rng(0)
    red, infrared = (source.GetRasterBand(number).ReadAsArray() + 1.0 for number in (3, 4))
    copy.WriteArray(infrared / red * random.lognormal(0, 0.2, red.shape))


@kept(".tif")
def tile(path: str, scene: Scene, across: int, number: int) -> None:
    """One of `across` × `across` tiles."""
    side, (row, column) = scene.size // across, divmod(number, across)
    window = [column * side, row * side, side, side]
    gdal.Translate(path, tiled(scene), srcWin=window, creationOptions=TILED)


@kept(".tif")
def coarse(path: str, scene: Scene) -> None:
    gdal.Translate(path, tiled(scene), widthPct=25, heightPct=25, resampleAlg="average")


@kept(".tif")
def later_date(path: str, scene: Scene) -> None:
    """The scene in other light, with noise, and with a tenth of its strips mirrored."""
    later = gdal.Translate(path, tiled(scene), creationOptions=TILED)
    random = np.random.default_rng(1)
    for number, top in enumerate(range(0, scene.size, 256)):
        strip = later.ReadAsArray(0, top, scene.size, min(256, scene.size - top))
        strip = strip[..., ::-1] if number % 10 == 3 else strip
        later.WriteArray(np.uint16(1.1 * strip + random.uniform(0, 300, strip.shape)), 0, top)


@kept(".csv")
def table(path: str, scene: Scene, rows: int) -> None:
    """Cells with their bands' values and their class, without their places."""
    planes = [*gdal.Open(tiled(scene)).ReadAsArray(), gdal.Open(classes(scene, 5)).ReadAsArray()]
    cells = np.random.default_rng(0).permutation(scene.size**2)[:rows]
    header = ",".join([*(f"b{number}" for number in range(scene.bands)), CLASS_FIELD])
    values = np.column_stack([plane.ravel()[cells] for plane in planes])
    np.savetxt(path, values, "%d", ",", header=header, comments="")


@kept(".gpkg")
def squares(path: str, scene: Scene, count: int) -> None:
    """Polygons of nine cells at random places, with the class of the middle one."""
    labels = gdal.Open(classes(scene, 5))
    truth, (west, step, _, north, _, _) = labels.ReadAsArray(), labels.GetGeoTransform()
    file = ogr.GetDriverByName("GPKG").CreateDataSource(path)
    layer = file.CreateLayer("squares", osr.SpatialReference(osr.GetUserInputAsWKT(CRS)))
    layer.CreateField(ogr.FieldDefn(CLASS_FIELD, ogr.OFTInteger))
    layer.StartTransaction()
    for row, column in np.random.default_rng(0).integers(1, scene.size - 1, (count, 2)).tolist():
        middle = f"POINT ({west + (column + 0.5) * step} {north - (row + 0.5) * step})"
        feature = ogr.Feature(layer.GetLayerDefn())
        feature.SetGeometry(ogr.CreateGeometryFromWkt(middle).Buffer(1.5 * step, 2))
        feature.SetField(CLASS_FIELD, int(truth[row, column]))
        layer.CreateFeature(feature)
    layer.CommitTransaction()


@kept(".onnx")
def network(path: str, scene: Scene, nodes: int) -> None:
    from onnx import TensorProto, helper, numpy_helper, save

    random = np.random.default_rng(0)
    shapes = {"first": (scene.bands, nodes), "second": (nodes, 7)}
    weights = [numpy_helper.from_array(random.random(s, np.float32), n) for n, s in shapes.items()]
    steps = [
        helper.make_node("MatMul", ["cells", "first"], ["sums"]),
        helper.make_node("Tanh", ["sums"], ["hidden"]),
        helper.make_node("MatMul", ["hidden", "second"], ["scores"]),
    ]
    cells, scores = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, [None, width])
        for name, width in (("cells", scene.bands), ("scores", 7))
    )
    save(helper.make_model(helper.make_graph(steps, "network", [cells], [scores], weights)), path)


def _ranks(values: np.ndarray) -> np.ndarray:
    """From 0 up to 1."""
    steps = np.quantile(values[::7, ::7], np.arange(1, 100) / 100)
    return np.searchsorted(steps, values) / 100
