import numpy as np
import pytest

from synthetic import write_raster
from terraglass.core.inputs.stack import Stack


@pytest.fixture
def stack(tmp_path):
    """Each cell holds row * 100 + column, and the last row is nodata."""
    numbers = np.arange(50)[:, None] * 100 + np.arange(80)
    numbers[-1] = -1
    return Stack.open([write_raster(tmp_path / "numbers.tif", numbers.astype(np.int16), nodata=-1)])
