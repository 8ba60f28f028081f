import pytest

from terraglass.core.figures.plots import plain
from terraglass.core.reports.plots import plot


@pytest.mark.filterwarnings("error:Glyph")
def test_letters_that_the_usual_font_lacks_come_from_another():
    name = "forest \N{MATHEMATICAL SCRIPT CAPITAL A}"  # in STIX, which matplotlib carries

    def draw(figure):
        axes = figure.subplots()
        axes.bar([plain(name)], [1], label=name)
        axes.set(yticks=[0, 1])
        axes.set_yticklabels([name, ""])
        axes.legend()

    assert b"<svg" in plot(draw, "").data
