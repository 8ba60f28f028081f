"""The steps of a network as a file for each calculator.

Users' names reach a file only through `comment`, `_aliases`, `shlex.quote` and `repr`.
"""

from __future__ import annotations

import re
import shlex
import string
from collections.abc import Iterator, Sequence
from typing import Callable

from .operands import CalculatorRaster, Operands, layers_of
from .steps import Expression
from .syntax import NODATA, PREFIX, rescaled

_REFERENCE = re.compile(r"\{(\w+)\}")
_SAME_GRID = "All inputs must be on one grid."

_QGIS_RUNNER = """
project, folder = QgsProject.instance(), tempfile.mkdtemp(prefix="network_")
layers = {}
for alias, (name, path) in INPUTS.items():
    loaded = project.mapLayersByName(name)
    layers[alias] = loaded[0] if len(loaded) == 1 else QgsRasterLayer(path, name)
    if not layers[alias].isValid():
        raise RuntimeError(f"The project needs one raster layer named {name}.")
grid = next(iter(layers.values()))

for name, is_result, expression in STEPS:
    entries = []
    for alias, band in set(re.findall(r'"([^"]*)@(\\d+)"', expression)):
        entry = QgsRasterCalculatorEntry()
        entry.ref, entry.raster, entry.bandNumber = f"{alias}@{band}", layers[alias], int(band)
        entries.append(entry)
    path = os.path.join(folder, f"{name}.tif")
    calculator = QgsRasterCalculator(
        expression, path, "GTiff", grid.extent(), grid.crs(), grid.width(), grid.height(),
        entries, project.transformContext(),
    )
    if calculator.processCalculation() != 0:
        raise RuntimeError(f"{name} failed: {calculator.lastError()}")
    layers[name] = QgsRasterLayer(path, name)
    if is_result:
        project.addMapLayer(layers[name])
"""

_GDAL_RUNNER = f"""
folder = sys.argv[1] if len(sys.argv) > 1 else "network"
os.mkdir(folder)
for name, data_type, sources, expression in STEPS:
    arguments = {{}}
    for letter, (source, band) in sources.items():
        arguments[letter] = INPUTS.get(source) or os.path.join(folder, f"{{source}}.tif")
        arguments[f"{{letter}}_band"] = band
    path = os.path.join(folder, f"{{name}}.tif")
    Calc(expression, path, NoDataValue={NODATA}, type=data_type, quiet=True, **arguments)
"""


def qgis_text(steps: Sequence[Expression], operands: Operands) -> Iterator[str]:
    yield "# Run each expression in the raster calculator, in order, and load its result under"
    yield "# the name before the first equals sign. Exported as a .py file, they run in one go."
    aliases = _qgis_aliases(operands)
    for layer, alias in aliases.items():
        yield comment(f'"{alias}" is the layer {layer.name}')
    for step in steps:
        yield from _heading(step)
        yield f"{step.name} = {_qgis_expression(step, operands, aliases)}"


def qgis_script(steps: Sequence[Expression], operands: Operands) -> Iterator[str]:
    yield "# Run this in the editor of QGIS's Python console. It adds the results to the project."
    yield "import os\nimport re\nimport tempfile\n"
    yield "from qgis.analysis import QgsRasterCalculator, QgsRasterCalculatorEntry"
    yield "from qgis.core import QgsProject, QgsRasterLayer\n"
    aliases = _qgis_aliases(operands)
    yield "INPUTS = {  # a layer of the project, or else a file"
    yield from (f"    {alias!a}: {(it.name, it.path)!a}," for it, alias in aliases.items())
    yield "}"
    yield from _python_steps(
        steps, lambda step: (step.is_result, _qgis_expression(step, operands, aliases))
    )
    yield _QGIS_RUNNER


def gdal_shell(steps: Sequence[Expression], operands: Operands) -> Iterator[str]:
    yield f"# Run it as: sh THIS_FILE [NEW_FOLDER]. {_SAME_GRID}"
    yield "set -e\nCALC=$(command -v gdal_calc || command -v gdal_calc.py)"
    yield from (f"{_variable(it)}={shlex.quote(it.path)}" for it in layers_of(operands))
    yield 'OUT=${1:-network}\nmkdir "$OUT"'
    for step in steps:
        data_type, sources, expression = _gdal_call(step, operands)
        files = " ".join(
            f'-{letter} "$OUT/{name}.tif"'
            if name.startswith(PREFIX)
            else f'-{letter} "${name}" --{letter}_band={band}'
            for letter, (name, band) in sources.items()
        )
        yield from _heading(step)
        yield (
            f'"$CALC" --quiet --type={data_type} --NoDataValue={NODATA} '
            f'--outfile="$OUT/{step.name}.tif" {files} --calc="{expression}"'
        )


def gdal_script(steps: Sequence[Expression], operands: Operands) -> Iterator[str]:
    yield f"# Run it as: python THIS_FILE [NEW_FOLDER]. {_SAME_GRID}"
    yield "import os\nimport sys\n\nfrom osgeo_utils.gdal_calc import Calc\n\nINPUTS = {"
    yield from (f"    {_variable(it)!a}: {it.path!a}," for it in layers_of(operands))
    yield "}"
    yield from _python_steps(steps, lambda step: _gdal_call(step, operands))
    yield _GDAL_RUNNER


def grass_text(steps: Sequence[Expression], operands: Operands) -> Iterator[str]:
    yield "# Set the region, then run it as: r.mapcalc file=THIS_FILE"
    aliases = _aliases(operands, r"[^A-Za-z0-9_]")
    for layer, alias in aliases.items():
        bands = f", with its bands as {alias}.1, {alias}.2 ..." if layer.is_multiband else ""
        yield comment(f"{alias} is the layer {layer.name}{bands}")

    def spell(reference: str) -> str:
        if not reference.isdigit():
            return reference
        operand = operands[int(reference)]
        if operand.axis:
            return f"{operand.axis}()"
        band = f".{operand.band}" if operand.layer.is_multiband else ""
        return rescaled(f'double("{aliases[operand.layer]}{band}")', operand.scale, operand.offset)

    yield comment(steps[-1].note)
    for step in steps:
        assignment = f"{step.name} = {_spelled(step, spell)}"
        # Inside eval(), a value gets a name without being written as a map.
        yield assignment if step.is_result else f"eval({assignment})"


def _qgis_aliases(operands: Operands) -> dict[CalculatorRaster, str]:
    """Return names without double quotes, since the calculator has no way to escape them."""
    return _aliases(operands, r'["\\]')


def _qgis_expression(
    step: Expression, operands: Operands, aliases: dict[CalculatorRaster, str]
) -> str:
    def spell(reference: str) -> str:
        if not reference.isdigit():
            return f'"{reference}@1"'
        operand = operands[int(reference)]
        return rescaled(f'"{aliases[operand.layer]}@{operand.band}"', operand.gain, operand.shift)

    return _spelled(step, spell)


def _gdal_call(step: Expression, operands: Operands) -> tuple[str, dict[str, tuple[str, int]], str]:
    """Return the result's type, each letter's (file, band), and the expression in those letters."""
    references = dict.fromkeys(_REFERENCE.findall(step.expression))
    letters = dict(zip(references, string.ascii_uppercase + string.ascii_lowercase))
    sources, spellings = {}, {}
    for reference, letter in letters.items():
        sources[letter], spellings[reference] = (reference, 1), letter
        if reference.isdigit():
            operand = operands[int(reference)]
            sources[letter] = (_variable(operand.layer), operand.band)
            spellings[reference] = rescaled(f"float64({letter})", operand.scale, operand.offset)
    expression = _spelled(step, spellings.__getitem__)
    if inputs := [letter for reference, letter in letters.items() if reference.isdigit()]:
        # gdal_calc does not take NaN for nodata, and a comparison would turn it into a class.
        expression = (
            f"where({' & '.join(map('isfinite({})'.format, inputs))}, {expression}, {NODATA})"
        )
    return "Int32" if step.holds_codes else "Float32", sources, expression


def _python_steps(
    steps: Sequence[Expression], details: Callable[[Expression], tuple]
) -> Iterator[str]:
    yield "STEPS = ["
    for step in steps:
        if step.note:
            yield f"    {comment(step.note)}"
        yield f"    {(step.name, *details(step))!a},"
    yield "]"


def _spelled(step: Expression, spell: Callable[[str], str]) -> str:
    return _REFERENCE.sub(lambda match: spell(match[1]), step.expression)


def _variable(layer: CalculatorRaster) -> str:
    return f"INPUT{layer.number}"


def _aliases(operands: Operands, forbidden: str) -> dict[CalculatorRaster, str]:
    """Return a name for each layer that the calculator can spell, and that nothing else has."""
    aliases: dict[CalculatorRaster, str] = {}
    taken = {""}
    for layer in layers_of(operands):
        alias = re.sub(forbidden, "_", _one_line(layer.name))
        while alias in taken or alias.startswith(PREFIX):
            alias = f"input{layer.number}_{alias}"
        aliases[layer] = alias
        taken.add(alias)
    return aliases


def _heading(step: Expression) -> list[str]:
    return ["", comment(step.note)] if step.note else [""]


def comment(text: str) -> str:
    # The full stop keeps a name's backslash from joining the next line to this one.
    return f"# {_one_line(text)}."


def _one_line(text: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in text)
