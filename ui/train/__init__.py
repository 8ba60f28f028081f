"""The Train tab: the method, the runs, and how well they learn."""
