"""A saved router's weights expect each feature where, and as, it was when they were trained."""

import json
from pathlib import Path

import numpy as np

from orchestai.routing.network import features, named_features
from orchestai.routing.observation import Observation

# Four decisions of simulated workflows, and the features that OrchestAI 0.1 gave for them.
RELEASED = json.loads(Path(__file__).with_name("features_0.1.json").read_text())


def test_the_features_are_those_of_the_release():
    seen = Observation(**{name: np.array(values, kind) for name, (kind, values) in RELEASED["seen"].items()})
    np.testing.assert_allclose(features(seen), RELEASED["features"], atol=1e-4)
    np.testing.assert_allclose(features(seen, look_ahead=False), RELEASED["without_look_ahead"], atol=1e-4)
    assert named_features(seen)["is_retry"][:, 0].tolist() == [False, False, True, True]
