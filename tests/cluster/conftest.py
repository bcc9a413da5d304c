import pytest

from tests.support.processes import require_isolation
from tests.support.servers import SeaweedFS


@pytest.fixture(scope="package")
def s3(program, tmp_path_factory):
    require_isolation()
    with SeaweedFS(program("weed"), tmp_path_factory.mktemp("s3")) as server:
        yield server
