"""Small Sentinel-2, Landsat and HLS products of one made landscape, written with GDAL alone."""

import json
import math
import shutil
import tarfile
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
from osgeo import gdal

from synthetic import NORTH, WEST, write_areas, write_raster

CLASSES = ("crop", "soil", "water")
SPECTRA = {
    "coastal": (0.03, 0.09, 0.05),
    "blue": (0.04, 0.11, 0.05),
    "green": (0.08, 0.15, 0.04),
    "red": (0.05, 0.20, 0.03),
    "rededge1": (0.12, 0.22, 0.03),
    "rededge2": (0.30, 0.24, 0.02),
    "rededge3": (0.38, 0.25, 0.02),
    "nir": (0.42, 0.27, 0.02),
    "nir08": (0.44, 0.28, 0.02),
    "nir_broad": (0.39, 0.26, 0.02),
    "water_vapour": (0.15, 0.10, 0.01),
    "cirrus": (0.002, 0.003, 0.001),
    "swir1": (0.20, 0.34, 0.01),
    "swir2": (0.10, 0.30, 0.01),
    "pan": (0.07, 0.17, 0.04),
}
SIDE = 1_080  # metres
SENTINEL_BANDS = {
    **{"B01": ("coastal", 60), "B02": ("blue", 10), "B03": ("green", 10), "B04": ("red", 10)},
    **{"B05": ("rededge1", 20), "B06": ("rededge2", 20), "B07": ("rededge3", 20)},
    **{"B08": ("nir", 10), "B8A": ("nir08", 20), "B09": ("water_vapour", 60)},
    **{"B10": ("cirrus", 60), "B11": ("swir1", 20), "B12": ("swir2", 20)},
}
TM = {1: "blue", 2: "green", 3: "red", 4: "nir", 5: "swir1", 7: "swir2"}
OLI = {1: "coastal", 2: "blue", 3: "green", 4: "red", 5: "nir", 6: "swir1", 7: "swir2"}
S30 = {
    **{code: name for code, (name, _) in SENTINEL_BANDS.items()},
    **{"B08": "nir_broad", "B8A": "nir"},
}
KELVIN = 295.0


class Product(NamedTuple):
    path: Path  # the archive, or else the folder
    metadata: Path
    files: dict  # by what they measure, and "quality"
    reflectance: dict  # what the stored numbers declare, on the finest cells
    clear: np.ndarray  # where there is data and no cloud
    filled: np.ndarray  # where there is data

    @property
    def ndvi(self):
        nir, red = self.reflectance["nir"], self.reflectance["red"]
        return (nir - red) / (nir + red)


def truth(cell, side=SIDE):
    """The class of each cell, from 0: three stripes from west to east."""
    count = side // cell
    return np.tile(np.arange(count) * 3 // count, (count, 1))


def areas(path, west=WEST, side=SIDE):
    """Four squares in each class, south of the cloud."""
    features = []
    for column, name in enumerate(CLASSES):
        for row in range(4):
            x, y = west + (column + 0.3) * side / 3, NORTH - (0.45 + 0.12 * row) * side
            ring = [(x, y), (x + 120, y), (x + 120, y - 90), (x, y - 90), (x, y)]
            features.append((f"POLYGON(({','.join(f'{a} {b}' for a, b in ring)}))", name))
    return write_areas(path, features)


def sentinel(folder, day="20230612", level="2A", packed=False, baseline=None, **place):
    """A product of that day's baseline. `place` may give `west`, `tile`, `side` and `blocks`."""
    west, side, tile = place.get("west", WEST), place.get("side", SIDE), place.get("tile", "T33SVV")
    baseline = baseline or ("05.09" if day >= "20220125" else "03.00")
    added, taken = 1000 * (baseline >= "04"), f"{day}T100031"
    name = f"S2A_MSIL{level}_{taken}_N{baseline.replace('.', '')}_R122_{tile}_{day}T140000"
    root, granule = Path(folder, f"{name}.SAFE"), f"GRANULE/L{level}_{tile}_A000001_{taken}"
    listed, files, reflectance = [], {}, {}

    def write(code, cell, values):
        below = (
            f"R{cell}m/{tile}_{taken}_{code}_{cell}m" if level == "2A" else f"{tile}_{taken}_{code}"
        )
        listed.append(f"{granule}/IMG_DATA/{below}")
        block = place.get("blocks", {10: 64, 20: 40, 60: 32})[cell]
        return _jpeg2000(root / f"{listed[-1]}.jp2", values, cell, west, block)

    for code, (measure, finest) in SENTINEL_BANDS.items():
        if level == "2A" and code == "B10":
            continue
        # Level 2A repeats bands with coarser cells, and lists those after the finest.
        for cell in (finest, 60)[: 2 if level == "2A" and finest < 60 else 1]:
            stored = _stored(measure, cell, side, day, 0.0001, -added / 10_000)
            path = write(code, cell, stored)
            if cell == finest and side == SIDE:
                files[measure] = path
                reflectance[measure] = _enlarged((stored - float(added)) / 10_000, cell // 10)
    if level == "2A":
        cloud, shadow, filled = _sky(20, side)
        scl = np.select([~filled, cloud, shadow], [0, 9, 3], np.array([4, 5, 6])[truth(20, side)])
        files["quality"] = write("SCL", 20, scl.astype(np.uint8))
    elif added:
        cloud, shadow, _ = _sky(60, side)
        snow = ~cloud & ~shadow & (truth(60, side) == 1)
        flags = np.array([cloud, shadow, snow], np.uint8)
        mask = root / granule / "QI_DATA/MSK_CLASSI_B00.jp2"
        files["quality"] = _jpeg2000(mask, flags, 60, west, 192)
    prefix = "BOA_" if level == "2A" else ""
    offset = "BOA_ADD_OFFSET" if level == "2A" else "RADIO_ADD_OFFSET"
    offsets = [f'<{offset} band_id="{n}">{-added}</{offset}>' for n in range(13 * bool(added))]
    metadata = root / f"MTD_MSIL{level}.xml"
    metadata.write_text(
        f"""<?xml version="1.0" encoding="UTF-8"?>
<n1:Level-{level}_User_Product xmlns:n1="urn:made"><n1:General_Info><Product_Info>
<PRODUCT_START_TIME>{day[:4]}-{day[4:6]}-{day[6:]}T10:00:31.024Z</PRODUCT_START_TIME>
<PROCESSING_BASELINE>{baseline}</PROCESSING_BASELINE>
<Product_Organisation><Granule_List><Granule imageFormat="JPEG2000">
{"".join(f"<IMAGE_FILE>{file}</IMAGE_FILE>" for file in listed)}
</Granule></Granule_List></Product_Organisation></Product_Info><Product_Image_Characteristics>
<Special_Values><SPECIAL_VALUE_TEXT>NODATA</SPECIAL_VALUE_TEXT>
<SPECIAL_VALUE_INDEX>0</SPECIAL_VALUE_INDEX></Special_Values>
<{prefix}QUANTIFICATION_VALUE unit="none">10000</{prefix}QUANTIFICATION_VALUE>
{"".join(offsets)}
</Product_Image_Characteristics></n1:General_Info></n1:Level-{level}_User_Product>"""
    )
    path = root
    if packed:
        path = Path(folder, f"{name}.zip")
        with zipfile.ZipFile(path, "w") as archive:
            for file in sorted(root.rglob("*")):
                archive.write(file, file.relative_to(folder))
        shutil.rmtree(root)
    cloud, shadow, filled = _sky(10, side)
    clear = filled & ~(cloud | shadow) if "quality" in files else filled
    return Product(path, metadata, files, reflectance, clear, filled)


def landsat(folder, mission, day="20210503", level=2, packed=False, west=WEST, row="035"):
    """A product of Collection 2, with its MTL file in all three formats."""
    letter = {5: "T", 7: "E"}.get(mission, "C")
    stem = f"L{letter}0{mission}_{'L2SP' if level == 2 else 'L1TP'}_190{row}_{day}_20230101_02_T1"
    root, heat = Path(folder, stem), 10 if mission >= 8 else 6
    root.mkdir(parents=True)
    measures = dict(OLI if mission >= 8 else TM)
    measures |= {8: "pan"} if level == 1 and mission >= 7 else {}
    contents = {"LANDSAT_PRODUCT_ID": stem, "PROCESSING_LEVEL": stem[5:9]}
    first, second, files, reflectance = {}, {}, {}, {}
    sun = math.sin(math.radians(40)) if level == 1 else 1.0

    def write(key, suffix, values, cell=30):
        contents[f"FILE_NAME_{key}"] = f"{stem}_{suffix}.TIF"
        transform = (west, cell, 0, NORTH, 0, -cell)
        return Path(write_raster(root / f"{stem}_{suffix}.TIF", values, transform))

    for number, measure in measures.items():
        # Before Landsat 8, each band of level 1 has a gain of its own.
        own = (2e-5, -0.1) if mission >= 8 else (0.0015 + 0.0002 * number, -0.004)
        scale, offset = (2.75e-5, -0.2) if level == 2 else own
        for group, pair in ((first, own), (second, (scale, offset))):
            group |= {f"REFLECTANCE_{it}_BAND_{number}": n for it, n in zip(("MULT", "ADD"), pair)}
        cell = 15 if measure == "pan" else 30
        stored = _stored(measure, cell, SIDE, day, scale / sun, offset / sun)
        stored = stored.astype(np.uint8) if level == 1 and mission < 8 else stored
        suffix = f"SR_B{number}" if level == 2 else f"B{number}"
        files[measure] = write(f"BAND_{number}", suffix, stored, cell)
        reflectance[measure] = (stored * scale + offset) / sun
    cloud, shadow, filled = _sky(30, SIDE)
    warm = (filled * round((KELVIN - 149) / 0.00341802)).astype(np.uint16)
    if level == 2:
        files["thermal"] = write(f"BAND_ST_B{heat}", f"ST_B{heat}", warm)
        write("EMISSIVITY", "ST_EMIS", (9000 + 200 * truth(30)).astype(np.int16))
    else:
        key = "6_VCID_1" if mission == 7 else heat
        files["thermal_radiance"] = write(f"BAND_{key}", f"B{key}", warm)
        first |= {f"RADIANCE_MULT_BAND_{key}": 3.8e-4, f"RADIANCE_ADD_BAND_{key}": 0.1}
    flags = np.select([~filled, cloud, shadow, truth(30) == 2], [1, 22280, 23888, 21952], 21824)
    files["quality"] = write("QUALITY_L1_PIXEL", "QA_PIXEL", flags.astype(np.uint16))
    write("QUALITY_L1_RADIOMETRIC_SATURATION", "QA_RADSAT", cloud.astype(np.uint16))
    groups = {
        "PRODUCT_CONTENTS": contents,
        "IMAGE_ATTRIBUTES": {
            "DATE_ACQUIRED": f"{day[:4]}-{day[4:6]}-{day[6:]}",
            **{"SCENE_CENTER_TIME": "09:39:15.7182959Z", "SUN_ELEVATION": 40},
        },
        "LEVEL2_SURFACE_REFLECTANCE_PARAMETERS": second,
        "LEVEL2_SURFACE_TEMPERATURE_PARAMETERS": {
            f"TEMPERATURE_MULT_BAND_ST_B{heat}": 0.00341802,
            f"TEMPERATURE_ADD_BAND_ST_B{heat}": 149.0,
        },
        "LEVEL1_PROCESSING_RECORD": {"PROCESSING_LEVEL": "L1TP", "FILE_NAME_BAND_1": "other.TIF"},
        "LEVEL1_RADIOMETRIC_RESCALING": first,
    }
    groups = {name: it for name, it in groups.items() if level == 2 or "LEVEL2" not in name}
    metadata, path = _write_mtl(root / f"{stem}_MTL", groups), root
    if packed:
        path = Path(folder, f"{stem}.tar")
        with tarfile.open(path, "w") as archive:
            for file in sorted(root.iterdir()):
                archive.add(file, file.name)
        shutil.rmtree(root)
    return Product(path, metadata, files, reflectance, filled & ~(cloud | shadow), filled)


def hls(folder, kind, day="2024128"):
    """The band files of one granule, which declare their scale and nodata as the real ones do."""
    stem = Path(folder, f"HLS.{kind}.T33SVV.{day}T100031.v2.0")
    stem.parent.mkdir(parents=True, exist_ok=True)
    measures = S30 if kind == "S30" else {f"B0{n}": it for n, it in (OLI | {9: "cirrus"}).items()}
    cloud, shadow, filled = _sky(30, SIDE)
    files, reflectance = {}, {}

    def write(code, values, nodata, scale=None):
        path = write_raster(
            f"{stem}.{code}.tif", values, (WEST, 30, 0, NORTH, 0, -30), nodata=nodata
        )
        if scale:
            dataset = gdal.Open(path, gdal.GA_Update)
            dataset.GetRasterBand(1).SetScale(scale)
        return Path(path)

    for code, measure in measures.items():
        stored = np.where(
            filled, _stored(measure, 30, SIDE, day, 0.0001, 0).astype(int), -9999
        ).astype(np.int16)
        files[measure], reflectance[measure] = write(code, stored, -9999, 0.0001), stored / 10_000
    if kind == "L30":
        warm = np.where(filled, round(100 * (KELVIN - 273.15)), -9999).astype(np.int16)
        files["thermal"] = write("B10", warm, -9999, 0.01)
    write("SZA", (3000 + truth(30)).astype(np.uint16), 40_000, 0.01)
    flags = np.select([~filled, cloud, shadow, truth(30) == 2], [255, 66, 72, 96], 64)
    files["quality"] = write("Fmask", flags.astype(np.uint8), 255)
    return Product(stem.parent, stem, files, reflectance, filled & ~(cloud | shadow), filled)


def _sky(cell, side):
    """A cloud and its shadow in the north, and where the swath has data. All fit cells of 60 m."""
    rows, columns = (it * cell * 18 // side for it in np.ogrid[: side // cell, : side // cell])
    under = (columns >= 3) & (columns < 9)
    return under & (rows >= 1) & (rows < 4), under & (rows == 4), (rows + columns >= 2)


def _stored(measure, cell, side, day, scale, offset):
    classes, (cloud, shadow, filled) = truth(cell, side), _sky(cell, side)
    random = np.random.default_rng([int(day), *measure.encode()])
    values = np.float32(SPECTRA[measure])[classes]
    values *= 1 + 0.05 * random.standard_normal(classes.shape, np.float32)
    values[cloud], values[shadow] = 0.35, values[shadow] / 3
    return (np.round((values - offset) / scale).clip(1) * filled).astype(np.uint16)


def _enlarged(values, times):
    return values.repeat(times, axis=0).repeat(times, axis=1)


def _jpeg2000(path, values, cell, west, block):
    path.parent.mkdir(parents=True, exist_ok=True)
    plain = write_raster(f"/vsimem/{path.name}.tif", values, (west, cell, 0, NORTH, 0, -cell))
    options = ["REVERSIBLE=YES", "QUALITY=100", f"BLOCKXSIZE={block}", f"BLOCKYSIZE={block}"]
    options += [f"RESOLUTIONS={5 if block > 100 else 2}", "YCC=NO"]
    gdal.GetDriverByName("JP2OpenJPEG").CreateCopy(str(path), gdal.Open(plain), options=options)
    gdal.Unlink(plain)
    Path(f"{path}.aux.xml").unlink(missing_ok=True)
    return path


def _write_mtl(stem, groups):
    def lines(group, item):
        return "".join(
            group.format(name, "".join(item.format(*pair) for pair in items.items()))
            for name, items in groups.items()
        )

    text = lines("  GROUP = {0}\n{1}  END_GROUP = {0}\n", '    {0} = "{1}"\n')
    whole = "LANDSAT_METADATA_FILE"
    Path(f"{stem}.txt").write_text(f"GROUP = {whole}\n{text}END_GROUP = {whole}\nEND\n")
    Path(f"{stem}.xml").write_text(
        f"<{whole}>{lines('<{0}>{1}</{0}>', '<{0}>{1}</{0}>')}</{whole}>"
    )
    Path(f"{stem}.json").write_text(json.dumps({whole: groups}))
    return Path(f"{stem}.txt")
