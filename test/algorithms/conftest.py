from pathlib import Path

import pytest

# These train many models or draw many figures in each run. Each has quick tests of its own.
COSTLY_TOOLS = {
    *("train_auto", "regress_auto", "train_dataspaces", "simplify_model", "explain_model"),
    *("explore_samples", "animate_training", "network_figure"),
    *("chain_cleaning", "chain_erosion", "chain_series", "chain_terrain"),
}
SWEEPS = ("faults", "test_modeler_and_batch.py")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """In the tests that run every tool, mark the cases of the costly ones as slow."""
    sweeps = {Path(__file__).parent / name for name in SWEEPS}
    for item in items:
        key = item.callspec.params.get("key") if hasattr(item, "callspec") else None
        if sweeps & {item.path, item.path.parent} and key in COSTLY_TOOLS:
            item.add_marker(pytest.mark.slow)
