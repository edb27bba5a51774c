"""Fine-tuning from the general planner, and the split that judges it."""

from random import Random

import pytest
from support.planners import example
from torch_geometric.nn import GraphConv

from orchestai import Planner, tool, train_planner
from orchestai.core.errors import InputError
from orchestai.core.examples import Example
from orchestai.planning import training
from orchestai.planning.checkpoint import WEIGHTS
from orchestai.planning.general import finetune
from orchestai.planning.general.draft import Verdict
from orchestai.planning.general.weights import unpacked
from orchestai.planning.splits import split, template


@tool(effects="none")
def departures(city: str, network: str) -> str:
    """List the next trains from a city."""


@tool(effects="none")
def weather(city: str) -> str:
    """Get the weather in a city."""


ASKS = [
    "trains from {}",
    "What leaves {} soon?",
    "Show me the board for {}",
    "{} departures please",
    "next one out of {}",
]
CITIES = {"NYC": "New York", "Leeds": "Leeds", "Turin": "Turin"}
EXAMPLES = [
    example(ask.format(said), ("departures", {"city": city, "network": "rail-eu"}))
    for ask in ASKS
    for said, city in CITIES.items()
]
FEW = EXAMPLES[1::3]


@pytest.fixture(scope="module")
def planner(tmp_path_factory):
    train_planner([departures], EXAMPLES, {"planner.epochs": 20}).save(folder := tmp_path_factory.mktemp("tuned") / "p")
    return Planner.load(folder)


def test_it_learns_a_constant_and_a_short_name_and_keeps_them_to_its_own_tool(planner):
    for said, city in {"NYC": "New York", "Ghent": "Ghent"}.items():
        assert planner.plan(f"Any trains leaving {said}?").steps[0].args == {"city": city, "network": "rail-eu"}
    assert len(planner.examples) == len(EXAMPLES) and len(planner.history) == 20

    takes = {"type": "object", "properties": {"network": {"type": "string"}}, "required": ["network"]}
    namesake = {"name": "departures", "description": "List the staff who left.", "parameters": takes}
    assert "rail-eu" not in str(planner.with_tools([namesake]).plan("List the staff departures").steps)


def test_a_remembered_value_serves_only_a_request_like_those_that_taught_it(planner):
    rash = planner.with_settings(threshold=0)
    assert not rash.plan("trains from NYC").abstained and not rash.plan("trains from Ghent").abstained
    for request in [
        "trains from Leeds on the TransPennine network",
        "trains from Leeds, any network",
        "trains from NY",
    ]:
        plan = rash.plan(request)
        assert plan.abstained or plan.steps[0].args == {"city": "NY", "network": "rail-eu"}, plan
    assert "'network' for departures would come from its examples" in rash.plan("trains from Leeds, any network").reason


@pytest.mark.parametrize("effects", ["none", "unsafe"])
def test_a_write_alone_is_taught_under_other_verbs_and_never_its_own(effects):
    @tool(effects=effects)
    def refund(invoice: str) -> str:
        """Send an invoice's money back."""

    rows = [
        example(f"{verb} A{i}", ("refund", {"invoice": f"A{i}"})) for i, verb in enumerate(["repay", "clear"] * 100)
    ]
    lessons = finetune.Lessons(
        [Example(**row) for row in rows], Planner.load("general").with_tools([refund]), Random(0)
    )
    handed_over = [each.tree.context.request.split() for each in lessons.epoch() if each.verdict == Verdict.HAND_OVER]
    verbs = {words[0] for words in handed_over if len(words) == 2}
    assert bool(verbs) == (effects == "unsafe") and not verbs & {"refund", "send", "clear"}


def test_training_that_does_harm_leaves_the_general_network(monkeypatch):
    @tool(effects="none")
    def departures(city: str) -> str:
        """List the next trains from a city."""

    monkeypatch.setattr(finetune, "RATE", 0.01)
    rows = [example(ask.format(city), ("departures", {"city": city})) for ask in ASKS for city in ["Leeds", "Turin"]]
    planner = train_planner([departures], rows[4:], {"planner.epochs": 3}, dev=rows[:4])
    assert planner.checkpoint.files[WEIGHTS] == Planner.load("general").checkpoint.files[WEIGHTS]


def test_training_that_overshoots_goes_halfway_back(monkeypatch):
    rows = [example(f"What is the weather in {city}?", ("weather", {"city": city})) for city in ["Leeds", "Turin"]]
    general = Planner.load("general").with_tools([weather])
    plan, refuse, _ = general.guess(Example(**rows[1]), general.index).memory["verdict"]

    def overshoot(trainer, lessons, epochs):
        trainer.network.reader.verdict[-1].bias.data[Verdict.REFUSE] += 1.5 * (plan - refuse)
        return []

    monkeypatch.setattr(finetune, "_train", overshoot)
    planner = train_planner([weather], rows[:1], dev=rows[1:])
    now, was = (unpacked(each.checkpoint.files[WEIGHTS])["reader.verdict.2.bias"] for each in (planner, general))
    assert (now - was)[Verdict.REFUSE].item() == pytest.approx(0.75 * (plan - refuse), rel=1e-4)


def test_a_layer_of_your_own_runs_in_torch_and_loads_only_if_you_name_it(tmp_path):
    config = {"planner.graph": GraphConv, "planner.epochs": 1}
    planner = train_planner([departures], FEW, config, dev=EXAMPLES[2:3])
    planner.save(tmp_path / "p")
    with pytest.raises(InputError, match="outside code"):
        Planner.load(tmp_path / "p")
    before, after = (each.plan("trains from Bath") for each in (planner, Planner.load(tmp_path / "p", config)))
    assert (after.steps, after.confidence) == (before.steps, pytest.approx(before.confidence, abs=1e-4))


@pytest.mark.parametrize("seed", range(3))
def test_near_copies_stay_on_one_side_with_a_warning(seed):
    random = Random(seed)
    asks = ["Where is order {} now", "has my parcel {} left the depot yet", "Any news of {}?", "track {}", "ETA for {}"]
    rows = [
        Example(**example(random.choice(asks).format(id) + random.choice(["", "!"]), ("track", {"id": id})))
        for id in (f"AB-{random.randrange(10**6)}" for _ in range(400))
    ]
    with pytest.warns(UserWarning, match="near-copies of only 5"):
        train, dev = split(rows, 0.1, seed)
    assert dev and len(train) + len(dev) == 400
    assert not set(map(template, train)) & set(map(template, dev))


def test_many_examples_train_the_cached_network(monkeypatch):
    monkeypatch.setattr(training, "MANY", len(EXAMPLES) - 1)
    assert train_planner([departures], EXAMPLES, {"planner.epochs": 1}).settings.network == "cached"
