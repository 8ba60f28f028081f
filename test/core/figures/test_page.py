import pytest

from terraglass.core.figures import page


class OldFont:
    """As in Pillow 7, which has no `getlength`. Every letter is ten pixels wide."""

    def getsize(self, text):
        return 10 * len(text), 12


@pytest.mark.parametrize(("width", "lines"), [(100, "wet meadow"), (99, "wet\nmeadow")])
def test_text_is_fitted_with_pillow_7(monkeypatch, width, lines):
    monkeypatch.setattr(page, "_font", OldFont)
    assert page.fitted("wet meadow", width, most_lines=2) == lines
