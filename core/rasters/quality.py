"""The quality bands of satellite products, and which values of any mask leave a cell out."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..base.errors import InputError
from ..base.parsing import split_words

SCL, QA_PIXEL, FMASK = "SCL", "QA_PIXEL", "Fmask"
NOT_ZERO, NO_MASK = "not 0", "none"

_BUILT_IN = {
    # Sentinel-2's scene classification: no data, defective, cloud shadow, cloud (two), cirrus.
    SCL: "0, 1, 3, 8-10",
    # Landsat Collection 2: fill, dilated cloud, cirrus, cloud, cloud shadow.
    QA_PIXEL: "bits 0-4",
    # HLS: cloud, beside a cloud or a shadow, cloud shadow.
    FMASK: "bits 1-3",
}
_HIGHEST_BIT = 62


def quality_named(text: str, whole: bool = False) -> str:
    """Return the quality band that a name mentions, or with `whole` the one that it is."""
    find = re.fullmatch if whole else re.search
    return next((it for it in _BUILT_IN if find(rf"(?i)(?<![a-z]){it}(?![a-z])", text)), "")


@dataclass(frozen=True)
class MaskRule:
    """Which values of a mask leave a cell out: its `ranges` or `bits`, or else all but 0."""

    ranges: tuple[tuple[int, int], ...] = ()
    bits: int = 0
    description: str = "it is not 0"

    @classmethod
    def parse(cls, text: str) -> MaskRule:
        """Read a quality band's name, `not 0`, values such as `3, 8-10`, or `bits 1-4`."""
        text = text.strip()
        if text.casefold() in ("", NOT_ZERO):
            return cls()
        name = quality_named(text, whole=True)
        spelled = _BUILT_IN.get(name, text)
        known = f" (the clouds and shadows of {name})" if name else ""
        items, are_bits = re.subn(r"(?i)^bits?\s*:?", "", spelled)
        spans = [
            re.fullmatch(r"(-?\d+)(?:[-–](-?\d+))?", item)
            for item in split_words(re.sub(r"(?<=\d)\s*([-–])\s*", r"\1", items))
        ]
        ranges = tuple((int(span[1]), int(span[2] or span[1])) for span in spans if span)
        is_sound = all(
            low <= high and (not are_bits or (low >= 0 and high <= _HIGHEST_BIT))
            for low, high in ranges
        )
        if not ranges or len(ranges) < len(spans) or not is_sound:
            raise InputError(
                f"The mask values (MASK_VALUES) “{text}” cannot be read. Give "
                f"{', '.join(_BUILT_IN)}, values such as “3, 8-10”, bits such as “bits 1-4”, or "
                f"“{NOT_ZERO}”."
            )
        if are_bits:
            bits = sum({1 << bit for low, high in ranges for bit in range(low, high + 1)})
            return cls(bits=bits, description=f"it has any of the {spelled}{known}")
        return cls(ranges, description=f"it holds {spelled}{known}")

    def covers(self, values: np.ndarray) -> np.ndarray:
        """Return where these values are masked."""
        if self.bits:
            whole = np.nan_to_num(values) if values.dtype.kind == "f" else values
            return whole.astype(np.int64) & self.bits != 0
        if not self.ranges:
            return values != 0
        return np.any([(values >= low) & (values <= high) for low, high in self.ranges], axis=0)
