"""Captions describe the snapshot that is drawn."""

import numpy as np
import pytest

import terraglass.core as tg
from terraglass.core.base.progress import SILENT
from terraglass.core.figures.network import DEFAULT_VIEW, network_figure
from terraglass.core.figures.page import Page
from terraglass.core.figures.sheet import NodeList, NodeSheets, Room


@pytest.fixture
def model(scene):
    return scene.model(tg.MLP(hidden="3", epochs=30))


@pytest.mark.parametrize(("sheets", "more"), [(NodeSheets, 12), (NodeList, None)])
def test_a_sheet_has_the_captions_of_its_snapshot(model, sheets, more):
    sheets, found = sheets(model, None, Room(900, 16), more), []
    for epoch in (0, model.epochs[-1]):
        sheet = sheets.at(model.predictor(epoch))
        expected = {it.position: it.text for it in tg.node_captions(model, epoch)}
        found.append({tile.place.row: tile.caption for tile in sheet.tiles if tile.caption})
        assert found[-1] == expected == {it.position: it.text for it in sheet.captions}
    assert found[0] != found[1]


def test_each_frame_of_an_animation_has_its_own_captions(model, monkeypatch):
    written, write, epochs = [], Page.stamp, (0, model.epochs[-1])

    def text(page, x, y, words, **style):
        written.append(words)
        return write(page, x, y, words, **style)

    monkeypatch.setattr(Page, "stamp", text)
    with network_figure(model, None, epochs, DEFAULT_VIEW, 1, SILENT) as figure:
        first = figure.frame(0)
        for epoch in epochs[::-1]:
            written.clear()
            pixels = figure.frame(epoch)
            raised = [name for it in tg.node_captions(model, epoch) for name in it.raises]
            assert sorted(it[7:] for it in written if it.startswith("raises ")) == sorted(raised)
    np.testing.assert_array_equal(pixels, first)  # no text stays behind
