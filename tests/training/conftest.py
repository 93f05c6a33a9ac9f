import pytest


@pytest.fixture(autouse=True)
def every_fine_tuning_is_short(short_fine_tuning):
    pass
