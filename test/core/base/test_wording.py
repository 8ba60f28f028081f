import numpy as np
import pytest

from terraglass.core.base.wording import short_names

LANDSAT, SENTINEL = "LC08_L2SP_098084_20210503_20210508_02_T1", "T29UNU_20221005T115411"


@pytest.mark.parametrize(
    "names, expected",
    [
        (
            [f"{LANDSAT}_SR_B4", f"{LANDSAT}_SR_B5", f"{LANDSAT}_QA_PIXEL", "elevation"],
            ["SR_B4", "SR_B5", "QA_PIXEL", "elevation"],
        ),
        ([f"{SENTINEL}_B04_10m", f"{SENTINEL}_B11_20m"], ["B04_10m", "B11_20m"]),
        ([f"{LANDSAT}_SR_B4", f"{LANDSAT}_SR_B5"], ["B4", "B5"]),
        (
            [f"{SENTINEL} Blue", f"{SENTINEL} Red edge 1", f"{SENTINEL} Red edge 2"],
            ["Blue", "Red edge 1", "Red edge 2"],
        ),
        ([f"{LANDSAT}_SR_B4"], None),
        (["bio_1", "bio_12"], None),
        (["mean rainfall of the summer", "mean height of the canopy"], None),
        ([f"{scene}_B{band}" for scene in (LANDSAT, SENTINEL) for band in (3, 4)], None),
    ],
)
def test_long_names_lose_the_beginning_that_they_share(names, expected):
    assert short_names(names) == (expected or names)


def test_short_names_are_the_ends_of_the_names_and_stay_distinct():
    generator, words = np.random.default_rng(0), ["LT52240631988227CUB02", "B1", "B2", "a", ""]
    for _ in range(300):
        names = list(
            {"_".join(generator.choice(words, generator.integers(1, 5))) for _ in range(6)}
        )
        short = short_names(names)
        assert len(set(short)) == len(names)
        assert all(name.endswith(it) and bool(it) == bool(name) for name, it in zip(names, short))
