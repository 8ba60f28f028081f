"""The tools' parameters, by subject. QGIS loads these as it starts, so they import little."""
