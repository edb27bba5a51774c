"""A trained planner as data, and its folder on disk."""

import gzip
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import BaseModel
from safetensors.torch import load_file, save_file
from torch import Tensor

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.core.inputs import PathLike
from orchestai.core.settings.planner import IN_USE, PlannerSettings, name_of
from orchestai.planning.confidence import Calibration
from orchestai.storage import folders
from orchestai.storage.tools import read_tools

FORMAT = 1


class Card(BaseModel):
    """Everything about a planner but its tensors, tools and examples."""

    settings: dict[str, Any]
    seed: int
    trained_tools: list[str]
    wrapped: list[str]
    taught_arguments: bool
    history: list[dict[str, float]]
    dev_examples: int  # how many of its examples, the last ones, are the dev split
    dev_scores: dict[str, float] = {}
    familiar: Calibration | None = None  # for plans whose tools all had examples
    unfamiliar: Calibration | None = None


@dataclass
class Checkpoint:
    card: Card
    tensors: dict[str, Tensor]  # network.*, encoder.* if it was tuned, probe, and known: training requests' meanings
    catalogue: Catalogue
    packed_examples: bytes

    @staticmethod
    def pack(examples: list[Example]) -> bytes:
        lines = "".join(example.model_dump_json(exclude_defaults=True) + "\n" for example in examples)
        return gzip.compress(lines.encode(), mtime=0)

    def examples(self) -> list[Example]:
        return [Example.model_validate_json(line) for line in gzip.decompress(self.packed_examples).splitlines()]

    def save(self, path: PathLike) -> None:
        with folders.writing(path, "planner", FORMAT) as folder:
            (folder / "planner.json").write_text(self.card.model_dump_json() + "\n", encoding="utf-8")
            (folder / "tools.json").write_text(json.dumps(self.catalogue.definitions(), indent=1) + "\n")
            (folder / "examples.jsonl.gz").write_bytes(self.packed_examples)
            save_file(self.tensors, folder / "weights.safetensors")

    @classmethod
    def load(cls, path: PathLike) -> "Checkpoint":
        """A planner's folder, or that of a version which holds one."""
        folder = Path(path) / "planner" if (Path(path) / "version.json").exists() else Path(path)
        folders.verify(folder, "planner", FORMAT)
        return cls(
            Card.model_validate_json((folder / "planner.json").read_bytes()),
            load_file(folder / "weights.safetensors"),
            read_tools(folder / "tools.json"),
            (folder / "examples.jsonl.gz").read_bytes(),
        )

    def settings(self, own: PlannerSettings) -> PlannerSettings:
        """The settings it was trained with, under those of the user's `own` that apply in use.

        A checkpoint may come from anyone, so a class that it names is used only if the user's settings name it too.
        """
        settings = self.card.settings | {name: getattr(own, name) for name in IN_USE & own.model_fields_set}
        for name in ("encoder", "decomposer", "graph"):
            if settings[name] == name_of(getattr(own, name)):
                settings[name] = getattr(own, name)
            elif ":" in settings[name]:
                raise InputError(
                    f"this planner was trained with outside code, {settings[name]}. "
                    f"If you trust it, name it in your own settings as planner.{name}"
                )
        return PlannerSettings.model_validate(settings)
