import pytest

from infra.tables.accounts import Role
from tests.web.console import make_account, make_coder, with_token


@pytest.fixture(scope="session")
def coder(stack):
    return make_coder()


@pytest.fixture(scope="session")
def reviewer(stack):
    return make_account()


@pytest.fixture(scope="session")
def client(reviewer):
    with with_token(reviewer) as opened:
        yield opened


@pytest.fixture(scope="session")
def admin_client(stack):
    with with_token(make_account(Role.ADMIN)) as opened:
        yield opened
