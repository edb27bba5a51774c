"""Reading the files that a caller attaches to a request."""

import os
from pathlib import Path

from orchestai.core.errors import InputError
from orchestai.core.inputs import Input, Inputs
from orchestai.storage.files import read_bytes


def attach(inputs: Inputs | None) -> dict[str, Input]:
    """Read attachments, and name each by its file name."""
    attached: dict[str, Input] = {}
    for item in [inputs] if isinstance(inputs, str | os.PathLike) else inputs or ():
        if not isinstance(item, Input):
            item = Input.from_bytes(Path(item).name, read_bytes(item), Path(item))
        if item.name in attached:
            raise InputError(f"two inputs are named {item.name!r}; rename one")
        attached[item.name] = item
    return attached
