import pytest

from mojolearn import MixedNB, WeightedNB


@pytest.fixture(params=[MixedNB, WeightedNB])
def kind(request):
    return request.param
