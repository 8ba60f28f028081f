from itertools import combinations

import numpy as np
import pytest

from made_networks import model_of, random_layers
from terraglass.core.figures.arrangement import Arrangement
from terraglass.core.figures.diagram import Diagram, NodeRole, Place

SHAPES = [(8, 10, 9), (4, 3), (5, 6, 4, 3), (100, 100, 50), (3, *[2] * 12, 2)]


def diagram_of(model, **options):
    return Diagram.of(model, [model.predictor(epoch) for epoch in model.epochs], **options)


def test_links_carry_their_own_weights_and_are_red_where_positive():
    layers = random_layers(3, 2, 2, skips=True)
    model = model_of(layers)
    links = {(it.source, it.target): it for it in diagram_of(model).links(model.predictor())}
    assert len(links) == 3 * 2 + 5 * 2
    output = Place(NodeRole.OUTPUT, 1)
    assert links[Place(NodeRole.INPUT, 2), output].weight == layers[1].weights[1, 2]
    assert links[Place(NodeRole.HIDDEN, 1), output].weight == layers[1].weights[1, 4]
    for link in links.values():
        red, _, blue = bytes.fromhex(link.colour[1:])
        assert (red > blue) == (link.weight > 0)


def test_each_layer_has_its_own_log_scale_which_holds_for_every_snapshot():
    early, late = random_layers(2, 2, 2), random_layers(2, 2, 2)
    late[0].weights[:] *= 50
    model = model_of(early, late)
    diagram = diagram_of(model)

    def strongest(epoch, role):
        links = diagram.links(model.predictor(epoch))
        return max(link.strength for link in links if link.target.role is role)

    assert strongest(1, NodeRole.HIDDEN) == strongest(1, NodeRole.OUTPUT) == pytest.approx(1)
    assert 2 / 50 < strongest(0, NodeRole.HIDDEN) < 0.2


def test_a_large_network_shows_the_nodes_that_sway_the_chosen_output():
    first, last = random_layers(100, 100, 5)
    first.weights[:] *= 0.01
    first.weights[70, [13, 88]] = 3
    last.weights[3, 70] = 500
    # A large weight from a node that is stuck moves nothing.
    first.weights[20, -1], last.weights[3, 20] = 60, 9000
    model = model_of([first, last], values=np.random.default_rng(0).normal(size=(300, 100)))
    diagram = diagram_of(model, most=2, outputs=[3])
    assert diagram.rows(NodeRole.INPUT) == [13, 88]
    assert 70 in diagram.rows(NodeRole.HIDDEN)
    assert 20 not in diagram.rows(NodeRole.HIDDEN)
    assert [tier.caption for tier in diagram.tiers][::2] == [
        "Inputs (2 of 100)",
        "Outputs (1 of 5)",
    ]


@pytest.mark.parametrize("sizes", SHAPES)
@pytest.mark.parametrize("aspect", [0.01, 1.1, 4])
@pytest.mark.parametrize(("arrange", "width"), [("in_rows", 900), ("in_columns", 360)])
def test_maps_fit_the_page_and_no_map_or_link_crosses_a_map(sizes, aspect, arrange, width):
    model = model_of(random_layers(*sizes, skips=len(sizes) == 4))
    diagram = diagram_of(model)
    arrangement = getattr(Arrangement, arrange)(diagram, width, aspect)
    boxes = [*arrangement.maps.values(), *arrangement.labels.values()]
    for box in boxes:
        assert 0 <= box.left < box.right <= width
        assert 0 <= box.top < box.bottom <= arrangement.height
    for a, b in combinations(boxes, 2):
        assert a.right <= b.left or b.right <= a.left or a.bottom <= b.top or b.bottom <= a.top
    for link in diagram.links(model.predictor())[::5]:
        corners = np.array(arrangement.route(link))
        for x, y in np.linspace(corners[:-1], corners[1:], 6)[1:-1].reshape(-1, 2):
            assert not any(box.holds(x, y) for box in arrangement.maps.values())
