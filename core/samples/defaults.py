"""The defaults and limits that the sample tools declare. QGIS reads them as it starts."""

from ..base.limits import Limit

LOCATIONS = Limit("suggested locations", 500)
