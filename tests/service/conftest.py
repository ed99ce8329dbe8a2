import pytest

from tests.service.making import new_coder, reports


@pytest.fixture(scope="session")
def coder(stack):
    """A trained coder that tests share, and so leave as it is."""
    return new_coder(reports(40))
