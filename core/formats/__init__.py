"""The files that Terraglass reads and writes, rasters aside."""
