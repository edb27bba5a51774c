import pytest

from orchestai.core.errors import InputError
from orchestai.core.settings import Settings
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
        ("tools." * 2000 + "a=1", "nested deeper"),
    ],
)
def test_a_wrong_setting_is_named(override, message):
    with pytest.raises(InputError, match=message):
        load_settings({}, [override])


def test_other_settings_are_laid_over_the_file_in_the_current_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "orchestai.yaml").write_text("execution: {budget_usd: 2, retries: 5}\nlog: {text: false}")
    (tmp_path / "best.yaml").write_text("execution: {retries: 1}\nlog:\n")
    for config in ("best.yaml", ["best.yaml"], {"execution.retries": 1}):
        settings = load_settings(config)
        assert (settings.execution.budget_usd, settings.execution.retries, settings.log.text) == (2, 1, False)
    assert load_settings([Settings(), "best.yaml"]).execution.budget_usd is None


def test_a_name_in_two_unicode_forms_is_one_worker():
    layers = [{"workers": {"caf\xe9": {"llm": "openai/a"}}}, {"workers": {"cafe\u0301": {"max_tokens": 9}}}]
    assert [(worker.llm, worker.max_tokens) for worker in load_settings(layers).workers.values()] == [("openai/a", 9)]


def test_the_file_of_mcp_servers_that_other_clients_use_is_settings():
    assert list(load_settings({"mcpServers": {"own": {"command": "x"}}, "globalShortcut": ""}).mcp) == ["own"]
