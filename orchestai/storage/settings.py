"""Composing settings from presets, YAML files, mappings and dotted overrides."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from unicodedata import normalize

from orchestai.core.errors import InputError, explain, unknown
from orchestai.core.settings import Config, Layer, Settings
from orchestai.core.values import readable
from orchestai.storage.files import parse_yaml, read_document
from orchestai.storage.redaction import protect

DEFAULT_FILE = Path("orchestai.yaml")
MAX_DEPTH = 64
PRESETS = {path.stem: path for path in sorted(Path(__file__).with_name("presets").glob("*.yaml"))}


def load_settings(config: Config = None, overrides: Sequence[str] = ()) -> Settings:
    """Compose settings. Later layers win, key by key.

    Args:
        config: A YAML file, a mapping, Settings, or a list of these. Keys may be dotted: `{"planner.epochs": 3}`.
            They are laid over `orchestai.yaml` in the current folder, unless the first is Settings, which are whole.
        overrides: Last of all, `planner.epochs=3` and the like, with values in YAML.
    """
    settings = config if isinstance(config, Settings) and not overrides else _composed(config, overrides)
    protect(settings.key_variables)
    return settings


def _composed(config: Config, overrides: Sequence[str]) -> Settings:
    layers, merged = with_default(config), dict[str, Any]()
    where = ", ".join(str(layer) for layer in layers if isinstance(layer, str | os.PathLike)) or "settings"
    for layer in [*layers, *map(_override, overrides)]:
        _merge(merged, _content(layer), where, dotted=True)
    data = _over_preset(merged)
    try:
        return Settings.model_validate(data)
    except ValueError as error:
        raise InputError(f"{where}: {explain(error)}") from None


def layers_of(config: Config) -> list[Layer]:
    return [config] if isinstance(config, Settings | Mapping | str | os.PathLike) else list(config or ())


def with_default(config: Config) -> list[Layer]:
    """Every layer that goes into the settings."""
    layers = layers_of(config)
    whole = bool(layers) and isinstance(layers[0], Settings)
    return layers if whole or not DEFAULT_FILE.exists() else [DEFAULT_FILE, *layers]


def _over_preset(data: dict[str, Any]) -> dict[str, Any]:
    if data.get("preset") is None:
        return data
    if (name := readable(data["preset"])) not in PRESETS:
        raise InputError(unknown("preset", name, PRESETS))
    merged = read_document(PRESETS[name])
    _merge(merged, {key: value for key, value in data.items() if value is not None}, name)
    return merged


def _content(layer: Layer) -> Mapping[str, Any]:
    if isinstance(layer, Settings):
        return layer.model_dump(exclude_unset=True)
    content = layer if isinstance(layer, Mapping) else read_document(layer) or {}
    if not isinstance(content, Mapping):
        raise InputError(f"{layer}: expected settings as 'key: value' lines")
    if "mcpServers" in content:  # the file that other MCP clients share, with settings of their own beside it
        return {key: part for key, part in content.items() if key in Settings.model_fields} | {
            "mcp": content["mcpServers"]
        }
    return content


def _override(text: str) -> dict[str, Any]:
    key, equals, value = text.partition("=")
    if not equals:
        raise InputError(f"override {text!r}: expected KEY=VALUE, with the value in YAML")
    return {key.strip(): parse_yaml(value, f"the override of {key}")}


def _merge(into: dict[str, Any], layer: Mapping[str, Any], where: str, depth: int = 0, dotted: bool = False) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"{where}: nested deeper than the limit of {MAX_DEPTH}")
    for key, value in layer.items():
        key = normalize("NFC", key) if isinstance(key, str) else key
        # Only top-level keys are split at dots: further down a dot may be part of a name, as in a worker "llama-3.1".
        key, *below = readable(key).split(".", MAX_DEPTH + 1) if dotted else [key]
        for name in reversed(below):
            value = {name: value}
        if isinstance(value, Mapping):
            if not isinstance(into.get(key), dict):
                into[key] = {}
            _merge(into[key], value, where, depth + 1)
        elif value is not None or depth or not isinstance(into.get(key), dict):  # an empty heading clears nothing
            into[key] = value
