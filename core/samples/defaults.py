"""The defaults that the sample parameters declare. QGIS reads them as it starts."""

DEFAULT_QUANTITY_CAP = 20_000  # samples of a quantity, or of fractions
