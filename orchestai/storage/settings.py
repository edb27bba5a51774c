"""Composing settings from presets, YAML files, mappings and dotted overrides."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import yaml

from orchestai.core.errors import InputError, explain, unknown
from orchestai.core.settings import Config, Layer, Settings
from orchestai.storage.files import read_document

DEFAULT_FILE = Path("orchestai.yaml")
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}


def load_settings(config: Config = None, overrides: Sequence[str] = ()) -> Settings:
    """Compose settings. Later layers win, key by key.

    Args:
        config: A YAML file, a mapping, Settings, or a list of these. Keys may be dotted: `{"planner.epochs": 3}`.
            None stands for `orchestai.yaml` in the current folder, if there is one.
        overrides: Last of all, `planner.epochs=3` and the like, with values in YAML.
    """
    if isinstance(config, Settings) and not overrides:
        return config
    if config is None:
        config = [DEFAULT_FILE] if DEFAULT_FILE.exists() else []
    layers = [config] if isinstance(config, Settings | Mapping | str | os.PathLike) else list(config)
    merged: dict[str, Any] = {}
    for layer in [*layers, *map(_override, overrides)]:
        _merge(merged, _content(layer), dotted=True)
    where = ", ".join(str(layer) for layer in layers if isinstance(layer, str | os.PathLike)) or "settings"
    try:
        return Settings.model_validate(_over_preset(merged))
    except ValueError as error:
        raise InputError(f"{where}: {explain(error)}") from None


def _over_preset(data: dict[str, Any]) -> dict[str, Any]:
    if data.get("preset") is None:
        return data
    if (name := str(data["preset"])) not in PRESETS:
        raise InputError(unknown("preset", name, PRESETS))
    merged = read_document(PRESETS[name])
    _merge(merged, {key: value for key, value in data.items() if value is not None})
    return merged


def _content(layer: Layer) -> Mapping[str, Any]:
    if isinstance(layer, Settings):
        return layer.model_dump(exclude_unset=True)
    content = layer if isinstance(layer, Mapping) else read_document(layer) or {}
    if not isinstance(content, Mapping):
        raise InputError(f"{layer}: expected settings as 'key: value' lines")
    return content


def _override(text: str) -> dict[str, Any]:
    key, equals, value = text.partition("=")
    try:
        if equals:
            return {key.strip(): yaml.safe_load(value)}
    except yaml.YAMLError:
        pass
    raise InputError(f"override {text!r}: expected KEY=VALUE, with the value in YAML")


def _merge(into: dict[str, Any], layer: Mapping[str, Any], dotted: bool = False) -> None:
    # Only top-level keys are split at dots: further down a dot may be part of a name, as in a worker "llama-3.1".
    for key, value in layer.items():
        key, *below = str(key).split(".") if dotted else [key]
        for name in reversed(below):
            value = {name: value}
        if isinstance(value, Mapping):
            if not isinstance(into.get(key), dict):
                into[key] = {}
            _merge(into[key], value)
        else:
            into[key] = value
