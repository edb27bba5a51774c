"""Reading a ready plan."""

import os
from collections.abc import Mapping
from typing import Any

from orchestai.core.errors import InputError, explain
from orchestai.core.inputs import PathLike
from orchestai.core.plan import Plan
from orchestai.storage.files import read_document


def read_plan(plan: Plan | Mapping[str, Any] | PathLike) -> Plan:
    """A plan to run, from itself, its JSON or a file of that."""
    where = str(plan) if isinstance(plan, str | os.PathLike) else ""
    document = read_document(where) if where else plan
    try:
        plan = document if isinstance(document, Plan) else Plan.model_validate(document)
    except ValueError as error:
        raise InputError(f"{where or 'plan'}: {explain(error)}") from None
    if not plan.steps and not plan.abstained:
        raise InputError(f"{where or 'plan'}: has no steps")
    return plan
