import pytest


@pytest.fixture(scope="session")
def quick(provider, tmp_path_factory):
    from quick_runs import QuickRuns

    return QuickRuns(tmp_path_factory.mktemp("quick"))


@pytest.fixture
def project(provider):
    from qgis.core import QgsProject

    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture
def out(tmp_path):
    """An empty folder for results."""
    (tmp_path / "out").mkdir()
    return tmp_path / "out"
