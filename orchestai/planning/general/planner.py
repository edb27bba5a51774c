"""The general planner: shortlist, choose, decode, judge."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel
from tokenizers import Tokenizer

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.core.examples import Request
from orchestai.core.messages import calls_in
from orchestai.core.plan import Plan
from orchestai.core.schema import item_of, type_of
from orchestai.core.settings.planner import PlannerSettings
from orchestai.core.tool import Tool
from orchestai.planning.checkpoint import CARD, EXAMPLES, TOOLS, WEIGHTS, Checkpoint
from orchestai.planning.general.confidence import Calibration, signs
from orchestai.planning.general.context import Context
from orchestai.planning.general.decode import Guess, decode, read
from orchestai.planning.general.draft import Verdict
from orchestai.planning.general.engine import STAGES, Engine, OnnxEngine, Words
from orchestai.planning.general.guards import excluded, is_foreign, is_unconfirmed, parts, unused
from orchestai.planning.general.links import Habits, ToolGraph
from orchestai.planning.general.outline import choices
from orchestai.planning.general.recall import Cues, unvouched
from orchestai.planning.general.sequence import Tree
from orchestai.planning.general.shortlist import Index, Remembered
from orchestai.planning.planner import Planner
from orchestai.storage.files import read_document

TOKENIZER = "tokenizer.json"
# What `general` began as, for a card that does not say.
ORIGIN = {"name": "cross-encoder/ms-marco-MiniLM-L6-v2", "revision": "233902d25c440f23af6f7d6e94d2946bac0bee0a"}
MOST_OPENED = 5
WRITE_CAUTION = 3  # a plan that writes may be wrong this many times less often


class GeneralCard(BaseModel):
    settings: dict[str, Any]
    seed: int = 0
    history: list[dict[str, float]] = []
    dev_examples: int = 0
    dev_scores: dict[str, float] = {}
    encoder: dict[str, Any]  # its model's configuration
    pretraining_tokens: int
    calibration: Calibration = Calibration()
    heard: dict[str, str] = {}  # for each tool, words of the requests for it
    remembered: Remembered = {}
    cues: Cues = {}
    chained: bool = False  # its examples put each step after the one before
    habits: Habits = Habits()
    link_types: list[str] = []  # those that its network over tools has weights for


@dataclass
class GeneralCheckpoint(Checkpoint[GeneralCard]):
    files: dict[str, bytes]  # the weights, the tokenizer and, unless it has a user's own part, a graph for each stage

    def network_files(self) -> dict[str, bytes]:
        return self.files

    def encoder(self) -> tuple[str, str | None]:
        origin = self.card.encoder.get("origin", ORIGIN)
        return origin["name"], origin["revision"]

    def without_examples(self) -> Self:
        bare = super().without_examples()
        return replace(bare, card=bare.card.model_copy(update={"heard": {}, "remembered": {}, "cues": {}}))


class GeneralPlanner(Planner):
    checkpoint: GeneralCheckpoint
    # The study `opening` chose these. A tool seems less needed when it is read apart from the request's other tools.
    together = 10  # closed tools that are read in one pass
    worth_opening = -4.0  # the logit that a closed tool is needed

    def __init__(self, checkpoint: GeneralCheckpoint, settings: PlannerSettings, engine: Engine | None = None) -> None:
        super().__init__(checkpoint, settings)
        self.card, files = checkpoint.card, checkpoint.files
        self.tokenizer, self.words = Tokenizer.from_buffer(files[TOKENIZER]), Words(files[WEIGHTS])
        if engine is None and "read.onnx" not in files:
            from orchestai.planning.general.export import TorchEngine, network_of

            engine = TorchEngine(network_of(checkpoint, settings))
        self.engine: Engine = engine or OnnxEngine(files)

    @classmethod
    def open(cls, folder: Path, own: PlannerSettings) -> "GeneralPlanner":
        paths = [folder / name for name in (WEIGHTS, TOKENIZER, *(f"{stage}.onnx" for stage in STAGES))]
        checkpoint = GeneralCheckpoint(
            GeneralCard.model_validate_json((folder / CARD).read_bytes()),
            Catalogue(read_document(folder / TOOLS)),
            (folder / EXAMPLES).read_bytes(),
            {path.name: path.read_bytes() for path in paths if path.exists()},
        )
        return cls(checkpoint, checkpoint.settings(own))

    @cached_property
    def index(self) -> Index:
        return self._index(self.catalogue)

    def index_for(self, request: Request) -> Index:
        return self.index if request.tools is None else self._index(request.catalogue(self.catalogue))

    def _index(self, tools: Mapping[str, Tool]) -> Index:
        """What was learnt of a tool holds only while the tool is as it was."""
        known = {name for name, was in self.checkpoint.catalogue.items() if name in tools and was.is_like(tools[name])}
        heard = {name: words for name, words in self.card.heard.items() if name in known}
        remembered = {name: values for name, values in self.card.remembered.items() if name in known}
        habits, card = self.card.habits.among(known), self.card
        graph = ToolGraph(tools, habits, card.link_types, card.chained, self.settings.link_weight)
        return Index(tools, heard, remembered, self.tokenizer, self.words, graph)

    @property
    def threshold(self) -> float:
        return self.threshold_for(writes=False)

    def threshold_for(self, writes: bool) -> float:
        if self.settings.threshold is not None:
            return self.settings.threshold
        return self.card.calibration.threshold(1 - (1 - self.settings.precision) / (WRITE_CAUTION if writes else 1))

    def plan_one(self, request: Request) -> Plan:
        index = self.index_for(request)
        return self.judge(self.guess(request, index), request, index.tools)

    def needs(self, request: Request, context: Context, index: Index) -> dict[str, float]:
        """The logit that each tool is needed, the likeliest first: those shortlisted, and the leaders' neighbours."""
        logits = self._read_closed(index.shortlist(context), request, context, index)
        pulls = index.graph.pulls(sorted(logits, key=lambda name: -logits[name]))
        neighbours = [name for name in pulls if name not in logits][: self.together]
        logits |= self._read_closed(neighbours, request, context, index)
        return dict(sorted(((name, x + pulls.get(name, 0)) for name, x in logits.items()), key=lambda pair: -pair[1]))

    def _read_closed(self, names: Sequence[str], request: Request, context: Context, index: Index) -> dict[str, float]:
        """From names and descriptions alone."""
        logits = dict[str, float]()
        passes = -(-len(names) // self.together)
        for group in (names[i::passes] for i in range(passes)):
            tree = Tree(context, request.inputs, list(map(index.outline, group)), self.tokenizer, opened=False)
            logits |= dict(zip(group, read(self.engine, self.words, tree)["needed"][tree.tools].tolist(), strict=True))
        return logits

    def guess(self, request: Request, index: Index) -> Guess:
        if not index.names:
            raise InputError("the planner has no tools: give them with with_tools, or with --tools")
        context, names = Context(request, self.tokenizer), index.names
        if len(names) > 2:
            logits = self.needs(request, context, index)
            names = [name for i, name in enumerate(logits) if logits[name] > self.worth_opening or not i][:MOST_OPENED]
        tree = Tree(context, request.inputs, list(map(index.outline, names)), self.tokenizer, opened=True)
        guess = decode(self.engine, self.words, tree, self.settings.max_steps, graph=index.graph)
        return replace(guess, steps=index.graph.joined(guess.steps))

    def judge(self, guess: Guess, request: Request, tools: Mapping[str, Tool]) -> Plan:
        """A guess as a plan, with its confidence and, if it is not to be trusted, the reason."""
        steps, verdict = guess.steps, guess.verdict
        confidence = self.card.calibration.judge(signs(guess, self.words))
        missing = list(dict.fromkeys(guess.missing + guess.uncopyable))
        threshold = self.threshold_for(any(tools[step.tool].effects != "none" for step in steps))
        if reason := self.obstacle(guess, request, tools):
            confidence = 0.0
        if verdict[Verdict.REFUSE] > 0.5:
            steps, missing = [], []
        if not reason and missing:
            reason = "; ".join(_lack(name, guess, tools) for name in missing)
        elif not reason and confidence < threshold:
            reason = f"unsure of the plan: confidence {confidence:.3f} is below the threshold of {threshold:.3f}"
        return Plan(
            steps=steps,
            confidence=0.0 if missing else confidence,
            rest_confidence=confidence if confidence >= threshold else 0.0,
            source="learned",
            abstained=reason is not None,
            reason=reason,
            missing=missing,
        )

    def obstacle(self, guess: Guess, request: Request, tools: Mapping[str, Tool]) -> str | None:
        """What rules a guess out, however sure the network is of it."""
        called = [tools[step.tool] for step in guess.steps]
        if is_foreign(guess):
            return "the request does not seem to be in English"
        if guess.verdict[Verdict.REFUSE] > 0.5:
            return "the request does not seem to ask for any of these tools"
        if guess.verdict[Verdict.PLAN] < 0.5:
            return "the request seems to hold a condition, or a part that is beyond these tools"
        if not guess.finished:
            return f"the request seems to need more than the limit of {self.settings.max_steps} steps"
        if tool := next((tool for tool in called if tool.others), None):
            return f"{tool.name} takes arguments that its schema does not name"
        if doubted := unvouched(guess, self.card.remembered, self.card.cues, self.card.heard):
            return f"{doubted} would come from its examples, and this request is unlike them"
        if writing := {tool.name for tool in called if tool.effects != "none"}:
            if again := writing & _called_this_turn(request):
                return f"{min(again)} may write, and has been called in this turn already"
            if is_unconfirmed(guess, request.request):
                return "the plan writes what the assistant put forward, and the answer is not a clear yes"
            if not guess.uncopyable and (left := unused(guess) + parts(guess) + excluded(guess)):
                return f"the plan writes, and does not account for {left[0]!r}"
        try:
            Plan(steps=guess.steps).check(tools, request.inputs, partial=True)
        except InputError as error:
            return f"the best guess does not fit the schema: {error}"
        return None


def _called_this_turn(request: Request) -> set[str]:
    """A request with no words goes on with the turn that the last user's message began."""
    turn = takewhile(
        lambda message: message["role"] != "user" and not request.request.strip(), reversed(request.history)
    )
    return {call["function"]["name"] for call in calls_in(list(turn))}


def _lack(name: str, guess: Guess, tools: Mapping[str, Tool]) -> str:
    step, _, parameter = name.partition(".")
    tool = tools[guess.steps[int(step[1:]) - 1].tool]
    what, schema = f"{parameter!r} for {tool.name} ({step})", tool.parameters[parameter].schema
    if name in guess.uncopyable:
        return f"{what} cannot be copied from the request"
    if (kind := type_of(item_of(schema))) in ("audio", "image"):
        return f"{what} is missing: attach an {kind} file"
    return f"{what} is missing" + f": it is one of {', '.join(map(str, choices(schema)[:12]))}" * bool(choices(schema))
