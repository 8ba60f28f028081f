"""The defaults and limits that the sample tools declare. QGIS reads them as it starts."""

from ..base.limits import Limit

LOCATIONS = Limit("suggested locations", 500)
DEFAULT_QUANTITY_CAP = 20_000  # samples of a quantity, or of fractions
