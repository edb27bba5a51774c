"""The outcome model: each worker's score, cost and latency on a query, and whether a check will flag it.

A prediction starts at the worker's average. Three blocks of features then correct it in turn: the query's shape, its
words, and its embedding. Each block is a ridge regression on what the earlier ones left, and has two parts: what
all workers share, and each one's own. Cross-validation decides how much of each to take. A part that does not
clearly help there is left out, so text that tells nothing leaves the averages as they were.

Costs and latencies are modelled as logarithms. The whole is linear, so learning more is adding a correction.
"""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import numpy as np

from orchestai.routing import text
from orchestai.routing.observation import Array
from orchestai.routing.outcomes import FLAGGED, SCORE, SECONDS, USD, Outcomes

USD_SPREAD, SECONDS_SPREAD, AVERAGE = 4, 5, 6  # what a prediction holds after the four measures
FOLDS = 5
PENALTIES = {"shapes": 30.0, "words": 10.0, "meanings": 10.0}
STAGES = [  # size says most about cost and time, and wording about which worker will be right
    ("shapes", [USD, SECONDS]),
    ("words", [SCORE, FLAGGED, USD, SECONDS]),
    ("shapes", [SCORE, FLAGGED]),
    ("meanings", [SCORE, FLAGGED, USD, SECONDS]),
]
MOST_TRUST = 8.0  # a regression that was shrunk too hard is scaled up, by this at most
LEAST_EVIDENCE = 2.5  # standard errors by which a correction must agree with held-out outcomes
HALF_TRUST = 5.0  # at this many it is taken at half its size, since a choice seeks out its errors
SURE = 0.005  # no score is predicted much nearer than this to 0 or 1
MOST_SHIFT = 0.1
FEWEST_TO_READ = 40  # with fewer queries, the text is not read
MOST_TO_READ = 20_000  # with more, a sample is; averages use them all
LEAST_CHANCE = 0.05  # bounds the weight of an outcome that was unlikely to be seen
PRIOR_OUTCOMES = np.array([2, 2, 0.01, 0.01])  # how many a new worker's first guess, its pool's mean, counts as
KNOWN_OUTCOMES = 30  # and how many, at most, its own earlier average does
UNKNOWN = np.array([0.5, 0.0, np.log(1e-9), 0.0])  # free, and one second


@dataclass
class OutcomeModel:
    """For one tool. Its columns are all the router's workers; `seen` tells which are in this tool's pool."""

    means: Array  # [workers, 4]
    seen: Array  # [workers, 4], how many outcomes each mean rests on
    spread: Array  # [workers, 2], the deviation of log cost and log latency from their predictions
    weights: dict[str, Array]  # for each block that helped, [features, workers, 4]
    centres: dict[str, Array]  # the mean shape and embedding, and each word's inverse document frequency
    encoder: str | type | None

    @classmethod
    def blank(cls, workers: int, encoder: str | type | None) -> "OutcomeModel":
        return cls(np.tile(UNKNOWN, (workers, 1)), np.zeros((workers, 4)), np.full((workers, 2), 0.5), {}, {}, encoder)

    @property
    def pool(self) -> Array:
        return self.seen[:, SCORE] > 0

    def predict(self, queries: Sequence[str]) -> Array:
        """[queries, workers, 7]: the four measures, the two spreads, and the worker's average score."""
        return self.expected(self.means + self._corrections(queries))

    def expected(self, raw: Array) -> Array:
        """From the model's own scale, in which `means` is too, to probabilities, dollars and seconds."""
        predicted = np.empty((*raw.shape[:-1], 7), np.float32)
        # On an easy query all workers move down together, since cutting them off at 1 would lose their order.
        excess = raw[..., SCORE].max(-1, keepdims=True, where=self.pool, initial=1 - SURE) - (1 - SURE)
        score = raw[..., SCORE] - excess.clip(max=MOST_SHIFT)
        predicted[..., SCORE] = score.clip(SURE, 1 - SURE) + SURE / 2 * np.tanh(score - score.clip(SURE, 1 - SURE))
        predicted[..., FLAGGED] = raw[..., FLAGGED].clip(0, 1 - predicted[..., SCORE])
        predicted[..., USD : SECONDS + 1] = np.exp(raw[..., USD:].clip(max=20) + self.spread**2 / 2)
        predicted[..., USD] *= self.means[:, USD] > UNKNOWN[USD] + 1
        predicted[..., USD_SPREAD:AVERAGE], predicted[..., AVERAGE] = self.spread, self.means[:, SCORE]
        return predicted

    def fitted(self, outcomes: Outcomes, seed: int = 0) -> tuple["OutcomeModel", Array]:
        """This model corrected by outcomes that it has not seen, and its out-of-fold predictions of them.

        There are two of those, [2, queries, workers, 7]. The first is for scoring. The second, for policies to learn
        from, has the averages of all the folds: the average of the others is low just where a fold's own is high, and
        a policy would learn from that to distrust predictions.

        Outcomes that a policy chose to see are weighted by the inverse of the probability that it would.
        """
        targets, known = _targets(outcomes.values), ~np.isnan(outcomes.values)
        weight = known / np.nan_to_num(outcomes.chance, nan=1).clip(LEAST_CHANCE)[..., None]
        weight = weight * known.sum(0) / weight.sum(0).clip(1e-9)
        fold = outcomes.folds(FOLDS, seed)
        # Along the second axis: the fit that leaves out each fold, and last the one that leaves out nothing.
        training = (weight[:, None] * (fold[:, None] != np.arange(FOLDS + 1))[..., None, None]).astype(np.float32)
        earlier = self._corrections(outcomes.queries)
        left = np.where(known, targets - earlier, 0)
        means = self._means(left, training)
        model = OutcomeModel(
            means[-1], self.seen + known.sum(0), self.spread, deepcopy(self.weights), dict(self.centres), self.encoder
        )
        rows = np.arange(len(outcomes))
        error = np.where(known[:, None], left[:, None] - means, 0).astype(np.float32)
        held_out = earlier.copy()

        ranked = np.sort(model.means[model.pool, SCORE])
        contenders = model.means[:, SCORE] >= ranked[: max(1, len(ranked) // 2)].max(initial=0)  # the better half
        readable = np.random.default_rng(seed).permutation(np.flatnonzero(outcomes.queries != ""))[:MOST_TO_READ]
        own_fit = np.arange(len(readable)), fold[readable]
        for block, measures in STAGES if len(readable) >= FEWEST_TO_READ else ():
            if block == "meanings" and not self.encoder:
                continue
            features = model._features(block, outcomes.queries[readable])
            for measure in measures:
                at, counted = (readable, ..., measure), contenders if measure == SCORE else 1
                found = _regress(features, error[at], training[at], fold[readable], counted, PENALTIES[block])
                if found is not None:
                    correction = _apply(features, found)
                    error[at] -= correction * known[at][:, None]
                    held_out[at] += correction[own_fit]
                    model.weights.setdefault(block, np.zeros((len(found), *self.means.shape), np.float32))
                    model.weights[block][..., measure] += found[:, -1]

        if self.encoder and "meanings" in model.weights.keys() - self.weights.keys():
            model.centres["probe"] = text.probe(self.encoder)
        prior = np.minimum(self.seen, KNOWN_OUTCOMES)[:, USD:] + 1
        squares = (weight * error[rows, fold] ** 2).sum(0)[:, USD:]
        model.spread = np.sqrt((squares + prior * self.spread**2) / (known.sum(0)[:, USD:] + prior)).clip(max=1.5)
        return model, model.expected(np.stack([held_out + means[fold], held_out + means[-1]]))

    def with_workers(self, count: int) -> "OutcomeModel":
        """With room for more workers. Until it has outcomes, a query is as hard for a newcomer as for the pool."""
        new = OutcomeModel.blank(count, self.encoder)
        for name in ("means", "seen", "spread"):
            getattr(new, name)[: len(self.means)] = getattr(self, name)
        for block, weights in self.weights.items():
            shared = weights[:, self.pool].mean(1, keepdims=True).repeat(count - len(self.means), 1)
            new.weights[block] = np.concatenate([weights, shared], 1)
        new.centres = self.centres
        return new

    def _means(self, targets: Array, training: Array) -> Array:
        """Each fit's averages, drawn towards what was known of the worker or, for a new one, of its pool."""
        sums, counts = (training * targets[:, None]).sum(0), training.sum(0)
        prior = np.minimum(self.seen, KNOWN_OUTCOMES)
        pooled = (sums.sum(1) + (prior * self.means).sum(0) + 1e-6 * UNKNOWN) / (counts.sum(1) + prior.sum(0) + 1e-6)
        guess, prior = np.where(prior > 0, self.means, pooled[:, None]), np.maximum(prior, PRIOR_OUTCOMES)
        return (sums + prior * guess) / (counts + prior)

    def _corrections(self, queries: Any) -> Array:
        total = np.zeros((len(queries), *self.means.shape), np.float32)
        if len(readable := [i for i, query in enumerate(queries) if query]):
            for block, weights in self.weights.items():
                total[readable] += _apply(self._features(block, [queries[i] for i in readable]), weights)
        return total

    def _features(self, block: str, queries: Any) -> Any:
        """A block's features. The first queries that it is given fix their centre, or each word's rarity."""
        if block != "words":
            features = text.shapes(queries) if block == "shapes" else text.meanings(queries, self.encoder or "")
            return features - self.centres.setdefault(block, features.mean(0))
        buckets = len(self.centres[block]) if block in self.centres else int(np.clip(32 * len(queries), 2**12, 2**18))
        counts = text.words(queries, buckets)
        if block not in self.centres:
            # A word that occurs once can predict nothing, and would only drown the others.
            texts = np.bincount(counts.indices, minlength=buckets)
            self.centres[block] = (texts > 1) * (1 + np.log((1 + len(queries)) / (1 + texts), dtype=np.float32))
        counts.data *= self.centres[block][counts.indices]
        counts.data /= np.sqrt(counts.power(2).sum(1)).clip(1e-9).repeat(np.diff(counts.indptr))
        return counts


def _targets(values: Array) -> Array:
    """Costs and latencies as logarithms. A few zeros among them, such as cache hits, are not let drag those down."""
    amounts = values[..., USD:]
    least = np.nansum(amounts, 0) / (~np.isnan(amounts)).sum(0).clip(1) / 30
    return np.concatenate([values[..., :USD], np.log(np.maximum(amounts, least.clip(np.exp(UNKNOWN[USD]))))], -1)


def _regress(
    features: Any, error: Array, training: Array, fold: Array, contenders: Any, penalty: float
) -> Array | None:
    """The weights, [features, fits, workers], that predict as much of `error` as holds up out of fold.

    Only `contenders` count in judging the workers' own parts: telling a poor worker's bad days from its worse ones is
    easy, and no help in choosing.
    """
    if np.abs(error).max() < 1e-3:
        return None
    fits, own_fit = _ridge(features, error, training, penalty), (np.arange(len(fold)), fold)
    guess, wanted, counts = _apply(features, fits)[own_fit], error[own_fit], training[:, -1]
    share = counts.sum(0) / counts.sum()
    shared, shared_guess = (fits @ share)[..., None], (guess @ share)[:, None]
    of_shared = _trust(shared_guess, wanted, counts)
    of_own = _trust(guess - shared_guess, wanted - of_shared * shared_guess, counts * contenders)
    return of_shared * shared + of_own * (fits - shared) if of_shared or of_own else None


def _apply(features: Any, weights: Array) -> Array:
    return (features @ weights.reshape(len(weights), -1)).reshape(-1, *weights.shape[1:])


def _trust(guess: Array, wanted: Array, counts: Array) -> float:
    """The multiple of an out-of-fold guess that fits best, less where its agreement with the truth may be chance."""
    agreement = (counts * guess * wanted).sum(1)
    if (evidence := agreement.sum() / (np.sqrt(len(agreement)) * agreement.std() + 1e-12)) <= LEAST_EVIDENCE:
        return 0.0
    best = min(MOST_TRUST, float(agreement.sum() / (counts * guess**2).sum()))
    return best / (1 + float(HALF_TRUST / evidence) ** 2)


def _ridge(features: Any, targets: Array, weights: Array, penalty: float) -> Array:
    """A weighted ridge regression for each fit and worker, all in one conjugate-gradient solve of the dual."""
    from scipy.sparse.linalg import LinearOperator, cg

    root = np.sqrt(weights).reshape(len(targets), -1)

    def system(flat: Array) -> Array:
        dual = flat.reshape(root.shape)
        return (root * (features @ (features.T @ (root * dual))) + penalty * dual).ravel()

    operator = LinearOperator((root.size, root.size), system, dtype=np.float32)
    dual = cg(operator, root.ravel() * targets.ravel(), rtol=3e-3, maxiter=100)[0].reshape(root.shape)
    return (features.T @ (root * dual)).reshape(-1, *targets.shape[1:])
