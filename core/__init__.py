"""The classifier core. It runs on numpy, scipy and GDAL, and never imports QGIS or Qt."""
