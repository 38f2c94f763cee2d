"""Which tests run in the Wine leg. Those of this folder run only there."""

from ..icd import FOR_WINDOWS


def pytest_ignore_collect(collection_path):
    return True if collection_path.parent.name == "windows" and not FOR_WINDOWS else None


def pytest_collection_modifyitems(config, items):
    pass
