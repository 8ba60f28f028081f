"""A network written out as map algebra, for calculators that know nothing of Terraglass."""
