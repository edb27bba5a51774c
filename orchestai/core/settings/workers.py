"""The settings of workers, of the tools that they serve, and of the server."""

import json
import os
import re
from typing import Annotated, Any, Literal, Self
from unicodedata import normalize

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, model_validator

from orchestai.core.settings.base import Section
from orchestai.core.tool import Effects

_ONE_OR_MANY = BeforeValidator(lambda names: [names] if isinstance(names, str) else names)
Names = Annotated[list[str], _ONE_OR_MANY]
WorkerName = Annotated[str, AfterValidator(lambda name: normalize("NFC", name))]  # editors differ in how they write é
Text = Annotated[str, Field(coerce_numbers_to_str=True)]
Secret = Annotated[
    SecretStr, BeforeValidator(lambda value: json.dumps(value) if isinstance(value, int | float) else value)
]

VARIABLE = re.compile(r"\$\{(?:env:)?(\w+)(?::-([^}]*))?\}")  # ${NAME}, ${env:NAME} or ${NAME:-default}
_KEY_NAME = re.compile("KEY|TOKEN|SECRET|PASSW|CREDENTIAL|AUTH", re.IGNORECASE)


class Price(Section):
    """Dollars for a million tokens."""

    input: float = Field(ge=0)
    output: float = Field(ge=0)

    def usd(self, tokens_in: int, tokens_out: int) -> float:
        return (tokens_in * self.input + tokens_out * self.output) / 1e6


class Sampling(Section):
    """Hyperparameters, of a worker or of one tool. A tool's win. Those left out are the provider's own."""

    max_tokens: int | None = Field(None, gt=0)
    temperature: float | None = Field(None, ge=0)
    top_p: float | None = Field(None, gt=0, le=1)
    seed: int | None = None
    stop: Names | None = None
    reasoning_effort: Literal["low", "medium", "high"] | None = None
    include_reasoning: bool | None = None
    extra_body: dict[str, Any] | None = None  # sent as it is, for a provider's own parameters

    def hyperparameters(self) -> dict[str, Any]:
        return self.model_dump(include=set(Sampling.model_fields), exclude_none=True)


class WorkerSettings(Sampling):
    """One worker: an `llm` as LiteLLM names it, a `local` instruction-tuned model, or a `python` BaseWorker."""

    llm: str | None = Field(None, min_length=1)
    local: str | None = Field(None, min_length=1)
    python: str | None = Field(None, pattern=r"^[\w.]+:\w+$")  # module:Name
    api_base: str | None = Field(None, pattern=r"^https?://")
    api_key_env: str | None = None  # the name of the variable that holds the key, never the key
    usd_per_million: Price | None = None
    timeout_s: float = Field(600, gt=0)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if [self.llm, self.local, self.python].count(None) != 2:
            raise ValueError("give exactly one of 'llm', 'local' and 'python'")
        if self.api_key_env is not None and not (self.api_key_env.isidentifier() and self.api_key_env.isupper()):
            raise ValueError("'api_key_env' is the name of an environment variable, such as MY_API_KEY, not the key")
        if self.api_base and str(self.llm).startswith(("vertex_ai", "sagemaker")):
            raise ValueError("this provider would send your cloud credentials to 'api_base'; use openai/MODEL there")
        return self


class Shot(Section):
    """A few-shot example: a call's arguments, and the reply that is wanted."""

    args: dict[str, Any]
    output: Any


class ToolSettings(Sampling):
    """Changes to a tool, or with a `description` and a `prompt`, a new one that an LLM does."""

    pool: Annotated[list[WorkerName], _ONE_OR_MANY] | None = Field(None, min_length=1)
    description: str | None = None
    prompt: str | None = None
    system: str | None = None
    examples: list[Shot] = Field(default_factory=list)  # shown as earlier turns of the conversation
    parameters: dict[str, str | dict[str, Any]] = Field(default_factory=dict)  # descriptions or JSON Schemas
    returns: dict[str, Any] | None = None  # a JSON Schema
    task_type: str | None = None
    effects: Effects | None = None
    confirm: bool | None = None


class McpSettings(Section):
    """An MCP server: a `command` to start, or the `url` of one that is running. An entry of `mcpServers` is one."""

    command: str | None = None
    args: list[Text] = Field(default_factory=list)
    cwd: str | None = None
    env: dict[str, Secret] = Field(default_factory=dict)
    pass_env: Names = Field(default_factory=list)  # variables that the command may see, beyond PATH and the like
    url: str | None = Field(None, pattern=r"^(https?://|\$\{)")
    headers: dict[str, Secret] = Field(default_factory=dict)
    api_key_env: str | None = None  # the variable that holds the url's bearer token
    type: Literal["stdio", "http", "streamable-http", "streamable_http", "streamableHttp", "sse"] | None = None
    disabled: bool = False
    tools: Names | None = None  # take only these
    prefix: str = ""
    start_timeout_s: float = Field(60, gt=0)

    @model_validator(mode="wrap")
    @classmethod
    def _as_other_clients_write_it(cls, data: Any, validate: Any) -> Any:
        """Their keys for their own interface are dropped. So is what they approve: consent here is given here."""
        spellings = {"serverUrl": "url", "httpUrl": "url", "transport": "type", "transportType": "type"}
        if isinstance(data, dict):
            theirs = ("autoApprove", "alwaysAllow", "trust", "timeout", "description", "name")
            data = {spellings.get(key, key): value for key, value in data.items() if key not in theirs}
        return validate(data)

    @model_validator(mode="after")
    def _one_transport(self) -> Self:
        if (self.command is None) == (self.url is None):
            raise ValueError("give either 'command' or 'url'")
        return self

    def secrets(self) -> set[str]:
        """What it is given that may be a key: each header's last word, and the variables that are named like one."""
        values = [secret.get_secret_value() for secret in self.headers.values()]
        values += [secret.get_secret_value() for name, secret in self.env.items() if _KEY_NAME.search(name)]
        written = " ".join([*values, *self.args, self.url or ""])
        values += [os.environ.get(match[1], "") for match in VARIABLE.finditer(written) if _KEY_NAME.search(match[1])]
        return {value.split()[-1] for value in values if value.strip() and not VARIABLE.search(value)}


class LocalSettings(Section):
    """Models that run on this machine."""

    memory_mb: float = Field(2600, gt=0)  # idle models are dropped while the loaded weights pass this
    threads: int | None = Field(None, gt=0)  # shared by all steps; by default, as many as torch would use
    usd_per_cpu_hour: float = Field(0.04, ge=0)
