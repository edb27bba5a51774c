"""Each part of the network, at a small size and with random weights."""

from random import Random

import numpy as np
import pytest
import torch
from support.planners import TOOLS, example
from tokenizers import Tokenizer

from orchestai.core.catalogue import Catalogue
from orchestai.core.examples import Example
from orchestai.core.settings.planner import PlannerSettings
from orchestai.planning.checkpoint import WEIGHTS
from orchestai.planning.general.context import Context
from orchestai.planning.general.decode import decode
from orchestai.planning.general.draft import Edge
from orchestai.planning.general.engine import OnnxEngine, Words
from orchestai.planning.general.export import TorchEngine, files_of
from orchestai.planning.general.graph import LAYERS
from orchestai.planning.general.labels import label
from orchestai.planning.general.network import Network
from orchestai.planning.general.outline import outline
from orchestai.planning.general.planner import TOKENIZER
from orchestai.planning.general.sequence import Tree
from orchestai.planning.general.train import Trainer, passes
from orchestai.planning.planner import GENERAL

SMALL = {
    "model_type": "bert",
    "hidden_size": 64,
    "intermediate_size": 64,
    "num_hidden_layers": 2,
    "num_attention_heads": 2,
}
TOKENS = Tokenizer.from_file(str(GENERAL / TOKENIZER))
LESSONS = [
    example("Weather in Oslo and Lima", ("weather", {"city": "Oslo"}), ("weather", {"city": "Lima"})),
    example("Invite Ada", ("find_contact", {"name": "Ada"}), ("invite", {"email": {"$step": "s1", "field": "email"}})),
    example("two large with ham and corn", ("order", {"count": 2, "size": "large", "toppings": ["ham", "corn"]})),
]


def tree_of(asked):
    return Tree(Context(asked, TOKENS), {}, list(map(outline, Catalogue(TOOLS).values())), TOKENS, opened=True)


@pytest.mark.parametrize("name", [name for name in LAYERS if name != "none"])
def test_a_message_follows_an_edge_and_depends_on_its_type(name):
    torch.manual_seed(0)
    layer, x = LAYERS[name](8), torch.randn(4, 8)
    moved = x + torch.eye(4)[:, :1]  # only node 0 differs

    def edge(kind):
        edges = torch.zeros(len(Edge), 4, 4)
        edges[kind, 1, 0] = 1
        return edges

    changed = (layer(x, edge(0)) - layer(moved, edge(0))).abs().amax(1) > 1e-6
    assert changed[1:].tolist() == [True, False, False]
    assert not torch.allclose(layer(x, edge(0))[1], layer(x, edge(2))[1])


def test_a_slot_sees_the_request_and_its_own_tool_but_no_other():
    tree = tree_of(Example(**LESSONS[0]))
    [city] = np.flatnonzero(tree.slots[0])
    assert np.flatnonzero(tree.encoded.related[city]).tolist() == [0, tree.tools[0], city]


@pytest.mark.parametrize(("decomposer", "graph"), [("lstm", "gcn"), ("transformer", "gat")])
def test_it_learns_its_examples_and_plans_the_same_on_onnx_runtime(decomposer, graph):
    torch.manual_seed(0)
    network = Network.blank(SMALL, PlannerSettings(decomposer=decomposer, graph=graph, width=32))
    examples = [Example(**each) for each in LESSONS]
    trainer, [group] = Trainer(network, 2e-3), passes((label(e, tree_of(e)) for e in examples), Random(0), 2000)
    for step in range(60):
        trainer.step(group, step / 60)

    files = files_of(network, TOKENS)
    for engine in (TorchEngine(network), OnnxEngine(files)):
        plans = [decode(engine, Words(files[WEIGHTS]), tree_of(each), max_steps=4).steps for each in examples]
        assert plans == [each.steps for each in examples]
