"""The packages that planning, training and running do without."""

from importlib.util import find_spec

from orchestai.core.errors import InputError


def require(extra: str, *modules: str) -> None:
    """Name the extra to install, unless these top-level modules can be imported."""
    for module in modules:
        if not find_spec(module):
            raise InputError(f"{module} is not installed: pip install 'orchestai[{extra}]'")
