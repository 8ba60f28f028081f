"""A network's captions as a table."""

from __future__ import annotations

from ..base.wording import percent
from ..maps.captions import node_captions
from ..models.model import Model
from .document import Table

_MOST_NODES = 16


def node_table(model: Model) -> Table:
    """Return the hidden nodes that matter most, each with the twins that it stands for."""
    captions = node_captions(model)
    leaders = [caption for caption in captions if not caption.twin_of]
    rows = []
    for leader in leaders[:_MOST_NODES]:
        group = [leader, *(it for it in captions if it.twin_of == leader.name)]
        share = percent(sum(it.importance for it in group), 0)
        rows.append([", ".join(it.name for it in group), leader.text, share])
    caption = "Nodes that share a row are twins: their maps are nearly the same."
    if len(rows) < len(leaders):
        caption += f" These are the first {len(rows)} of {len(leaders):,} rows."
    header = ["Node", "Meaning", "Share of the effect"]
    return Table(header, rows, caption if len(rows) < len(captions) else "", text_columns=2)
