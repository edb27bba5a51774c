import pytest

from orchestai.core.errors import InputError
from orchestai.storage.settings import load_settings


def test_later_layers_win_key_by_key(tmp_path):
    (tmp_path / "a.yaml").write_text("planner: {epochs: 2, width: 64, beam: 2}")
    planner = load_settings([tmp_path / "a.yaml", {"planner.width": 32}], ["planner.beam=5"]).planner
    assert (planner.epochs, planner.width, planner.beam) == (2, 32, 5)
    with pytest.raises(ValueError, match="frozen"):
        planner.epochs = 3


def test_the_file_in_the_current_folder_is_the_default(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orchestai.yaml").write_text("planner: {epochs: 2}")
    assert load_settings().planner.epochs == 2


@pytest.mark.parametrize(
    ("override", "message"),
    [
        ("planner.epoch=3", "did you mean 'epochs'"),
        ("planer.epochs=3", "did you mean 'planner'"),
        ("planner.epochs=0", "planner.epochs"),
        ("planner.epochs", "KEY=VALUE"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        load_settings({}, [override])
