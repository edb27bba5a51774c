import pytest


@pytest.fixture(autouse=True)
def workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("ORCHESTAI_WORKSPACE", str(tmp_path / "workspace"))
