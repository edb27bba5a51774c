"""Replaceable parts: settings give each as a built-in's name, a class, or `module:Name`.

The module may be in the current folder, which a console script, unlike `python`, does not have on its path.
"""

import pkgutil
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TypeVar

from orchestai.core.errors import InputError, unknown

T = TypeVar("T")


def resolve(part: str | type, builtins: Mapping[str, T], kind: str) -> T | type:
    if isinstance(part, type):
        return part
    if ":" not in part:
        if part.lower() not in builtins:
            raise InputError(unknown(kind, part, builtins))
        return builtins[part.lower()]
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)
    try:
        return pkgutil.resolve_name(part)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"the {kind} {part!r} cannot be imported: {error}") from None
