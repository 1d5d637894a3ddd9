import gc

import pytest
from hypothesis import HealthCheck, settings

pytest_plugins = ["pytester"]

gc.set_threshold(10_000)  # as the command does: each process keeps the sweep, which is large and holds no garbage

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def sandbox(tmp_path, monkeypatch):
    """Every test starts in an empty folder, with no way to AWS."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
