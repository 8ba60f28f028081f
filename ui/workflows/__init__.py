"""From a run to a finished map: naming clusters, saving, and checking with a validation sample."""
