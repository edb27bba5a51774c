"""A tool's own Python function, as a worker."""

import hashlib
import inspect
import marshal
from contextlib import suppress
from functools import cached_property, wraps
from pathlib import Path
from time import perf_counter
from typing import Any, cast, get_type_hints

from pydantic import TypeAdapter, ValidationError

from orchestai.core.errors import explain
from orchestai.core.tool import Tool
from orchestai.core.worker import BaseWorker, WorkerError, WorkerOutput
from orchestai.workers import loop

_PLAIN = (str, int, float, bytes, type(None))


class FunctionWorker(BaseWorker):
    """Converts the arguments to the function's types, calls it, and holds its result to its return type."""

    name = "function"

    def __init__(self, tool: Tool) -> None:
        assert tool.function is not None
        self._tool_name, self._function = tool.name, tool.function

        @wraps(tool.function)  # validated apart from the call, so that the tool's own errors are not taken for ours
        def arguments(**kwargs: Any) -> dict[str, Any]:
            return kwargs

        self._takes = TypeAdapter(cast(Any, arguments)).validator
        self._returns = TypeAdapter(get_type_hints(tool.function, include_extras=True).get("return", Any))

    def process(self, args: dict[str, Any]) -> WorkerOutput:
        start = perf_counter()
        try:
            kwargs = self._takes.validate_python(args)
        except ValidationError as error:
            raise WorkerError(f"wrong arguments: {explain(error)}", retryable=False) from None
        try:
            result = self._function(**kwargs)
            if not isinstance(result, _PLAIN) and inspect.isawaitable(result):
                result = loop.call(result)
        except WorkerError:
            raise
        except (Exception, SystemExit) as error:
            raise WorkerError(f"{type(error).__name__}: {error}".removesuffix(": ")) from error
        return WorkerOutput(self._checked(result), latency_ms=(perf_counter() - start) * 1000)

    def _checked(self, result: Any) -> Any:
        try:
            result = self._returns.validator.validate_python(result, by_name=True)
        except ValidationError as error:
            raise WorkerError(f"its result does not fit its return type: {explain(error)}") from None
        if not isinstance(result, _PLAIN):
            with suppress(ValueError, TypeError):  # what JSON cannot hold, such as a data frame, is passed on as it is
                return self._returns.dump_python(result, mode="json", by_alias=True)
        return result

    @property
    def endpoint(self) -> str:
        return f"function {self._tool_name}"

    @cached_property
    def identity(self) -> str | None:
        """The function's code, the file that holds it, and what it is bound to or closes over."""
        function = inspect.unwrap(self._function)
        if (code := getattr(function, "__code__", None)) is None:
            return None
        owner = getattr(self._function, "__self__", None)
        state = (getattr(owner, "__dict__", owner), function.__defaults__, inspect.getclosurevars(function).nonlocals)
        digest = hashlib.sha256(marshal.dumps(code, 2) + repr(state).encode())  # later versions vary with refcounts
        with suppress(OSError):  # a notebook's cell has no file
            digest.update(Path(code.co_filename).read_bytes())
        return f"{self.endpoint} {digest.hexdigest()}"
