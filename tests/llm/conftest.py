import pytest

from icd_model.api.model import Model
from icd_model.storage.readers import with_reader
from icd_model.training.fitting import train_model
from icd_model.training.options import TrainOptions
from tests.llm.serving import CODE_SET, Served


@pytest.fixture(scope="session")
def plain():
    return train_model(TrainOptions(language="en"), CODE_SET)


@pytest.fixture(scope="session")
def folder(plain, tmp_path_factory):
    Model(plain).save(path := tmp_path_factory.mktemp("reader") / "model")
    return path


@pytest.fixture
def served(monkeypatch):
    server = Served()
    monkeypatch.setenv("ICDFLOW_READER_URL", server.url)
    yield server
    server.stop()


@pytest.fixture
def model(plain, served):
    """It connects when it first codes, so a test may still change the environment."""
    return Model(with_reader(plain, "strong"))
