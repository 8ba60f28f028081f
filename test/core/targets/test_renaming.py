"""Rules that rename, recode, recolour and merge classes."""

import pytest

from terraglass.core.base.errors import InputError
from terraglass.core.targets.legend import Legend, MapClass
from terraglass.core.targets.renaming import parse_changes, rename

NAMES = ("Cluster 1", "Cluster 2", "Forest", "4", "Salt, dry")
LEGEND = Legend(tuple(MapClass(n, name, f"#00000{n}") for n, name in enumerate(NAMES, 1)))


def outcome(text):
    """Return the new class of each class that the rules change, by its first code."""
    legend, positions = rename(LEGEND, parse_changes(text, LEGEND))
    assert len(set(legend.codes)) == len(legend) == len(set(positions))
    pairs = zip(LEGEND.classes, legend.subset(positions).classes)
    return {old.code: (new.code, new.name, new.colour) for old, new in pairs if old != new}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("3 = Wood", {3: (3, "Wood", "#000003")}),
        ("forest = 30\n4 = 40;", {3: (30, "Forest", "#000003"), 4: (40, "40", "#000004")}),
        ("3-4 = #AA0000", {3: (3, "Forest", "#aa0000"), 4: (4, "4", "#aa0000")}),
        ("Salt, dry = -1: 2019 burn #ff0000", {5: (-1, "2019 burn", "#ff0000")}),
        ("4 = 2019 burn", {4: (4, "2019 burn", "#000004")}),
        ("Cluster 2, 1 = Water", dict.fromkeys((1, 2), (1, "Water", "#3b7dd8"))),
        ("1 = forest", {1: (3, "Forest", "#000003")}),
        ("1,2 = 3", dict.fromkeys((1, 2), (3, "Forest", "#000003"))),
        ("3 = 5; 5 = 3", {3: (5, "Forest", "#000003"), 5: (3, "Salt, dry", "#000005")}),
        ("* = 0: Other #ffffff; 3 = 3", dict.fromkeys((1, 2, 4, 5), (0, "Other", "#ffffff"))),
    ],
)
def test_rules_give_the_classes_that_they_say(text, expected):
    assert outcome(text) == expected


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Forest", "cannot be read"),
        ("1 =", "cannot be read"),
        ("9 = Rock", "no class “9”. The classes are “1: Cluster 1”"),
        ("1 = A; 1-2 = B", "in two rules"),
        ("1 = 3: Rock", "code 3 would belong to “Forest”, “Rock”"),
        ("1 = 7: A; 2 = 8: a", "given the codes"),
        ("1 = Rock #f00", "six digits"),
        ("1 = 99999999999", "must lie between"),
    ],
)
def test_doubtful_rules_are_refused(text, message):
    with pytest.raises(InputError, match=message):
        outcome(text)
