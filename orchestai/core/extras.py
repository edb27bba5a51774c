"""The packages that planning, training and running do without."""

import sys

from orchestai.core.errors import InputError


def require(extra: str, *modules: str) -> None:
    """Name the extra to install, unless these top-level modules can be imported."""
    for module in modules:
        if not any(finder.find_spec(module, None) for finder in sys.meta_path):
            raise InputError(f"{module} is not installed: pip install 'orchestai[{extra}]'")
