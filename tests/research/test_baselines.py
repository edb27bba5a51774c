import pytest
from support.planners import EXAMPLES, TOOLS

from orchestai.core.catalogue import Catalogue
from orchestai.core.settings.planner import PlannerSettings
from orchestai.research.baselines import score_baseline
from orchestai.research.planning_data import PlanningData
from orchestai.storage.examples import read_examples


@pytest.mark.parametrize("name", ["nearest neighbour", "logistic regression", "embedding retrieval"])
def test_each_baseline_finds_the_tools_of_easy_requests(name):
    tools = Catalogue(TOOLS)
    examples = read_examples(EXAMPLES, tools)
    data = PlanningData("small", tools, examples[::3], examples[1::3], examples[2::3], tools)
    assert score_baseline(name, data, "test", PlannerSettings()).overall["node_f1"][0] > 0.7
