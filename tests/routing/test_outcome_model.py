import numpy as np
import pytest

from orchestai.research.routing_data import made_up
from orchestai.routing.outcome_model import OutcomeModel
from orchestai.routing.outcomes import SCORE, USD, read_outcomes


def fitted(rows):
    outcomes = read_outcomes(rows, logged=True)
    return outcomes, *OutcomeModel.blank(len(outcomes.workers), None).fitted(outcomes)


def test_text_that_tells_nothing_leaves_the_averages():
    random = np.random.default_rng(0)
    outcomes, model, _ = fitted([row | {"score": float(random.random() < 0.7)} for row in made_up()])
    scores = model.predict(["Prove it", "Spell item 3. Take care over it."])[..., SCORE]
    assert (scores[0] == scores[1]).all()
    assert scores[0] == pytest.approx(outcomes.values[..., SCORE].mean(0), abs=0.005)


def test_it_learns_from_words_and_size_with_half_the_cells_missing():
    random = np.random.default_rng(0)
    outcomes, model, _ = fitted([row for row in made_up(600) if random.random() < 0.5])
    small = outcomes.workers.index("small")
    easy, hard = model.predict(["Spell item 900. Take care over it.", "Prove item 900." + " Take care over it." * 6])[
        :, small
    ]
    assert easy[SCORE] > 0.8 > 0.55 > hard[SCORE]
    assert (easy[USD], hard[USD]) == pytest.approx((0.6e-4, 1.6e-4), rel=0.15)


def test_a_query_does_not_predict_its_own_outcome():
    rows = made_up()
    flipped = [row | {"score": 1 - row["score"]} for row in rows[:3]] + rows[3:]
    assert fitted(rows)[2][0, 0, :, SCORE] == pytest.approx(fitted(flipped)[2][0, 0, :, SCORE], abs=0.03)


def test_outcomes_that_were_seldom_seen_count_for_more():
    """A policy sent nine in ten easy queries to this worker, and one in ten hard ones. Half of all queries are hard."""
    rows = [{"query": "", "worker": "w", "score": i < 90, "probability": 0.9 if i < 90 else 0.1} for i in range(100)]
    assert fitted(rows)[1].means[0, SCORE] == pytest.approx(0.5, abs=0.01)
