from itertools import islice

from support.planners import EXAMPLES, TOOLS

from orchestai.core.catalogue import Catalogue
from orchestai.core.step import items, reference
from orchestai.planning.augment import Augmenter
from orchestai.planning.literals import locate
from orchestai.storage.examples import read_examples


def test_variations_are_new_and_keep_their_plans_true():
    catalogue = Catalogue(TOOLS)
    examples = read_examples(EXAMPLES, catalogue)
    variations = list(islice(Augmenter(examples, catalogue, max_steps=3, seed=0).variations(), 500))
    assert len({each.request for each in variations} - {each.request for each in examples}) > 200
    for variation in variations:
        variation.plan.check(catalogue, {}, partial=True)
        assert len(variation.steps) <= 3
        values = [item for step in variation.steps for argument in step.args.values() for item in items(argument)]
        assert all(reference(value) or locate(value, {}, variation.request) for value in values), variation
