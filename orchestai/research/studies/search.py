"""Hyperparameter search: Optuna proposes settings, and ASHA stops those whose epochs score poorly."""

import json
import logging
import sys
import tempfile
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
import yaml

from orchestai.core.errors import InputError, OrchestAIError, unknown
from orchestai.core.html import html_table
from orchestai.core.inputs import PathLike
from orchestai.research.studies import cluster
from orchestai.research.studies.definition import Range, Search
from orchestai.research.studies.job import Job
from orchestai.research.studies.launch import JobMaker
from orchestai.research.studies.logbook import EPOCHS
from orchestai.research.studies.state import StudyState
from orchestai.research.studies.store import RUNS, SEARCHED, Record, Store
from orchestai.research.studies.trials import Trial, digest, merged
from orchestai.storage.files import replacing, write_text
from orchestai.storage.settings import load_settings

_BEST = "best_so_far"


@dataclass(frozen=True)
class SearchResult:
    """`trials` has a row for each setting tried, best first: its values, score, epochs, and any error."""

    best: dict[str, Any]
    score: float
    file: Path
    trials: pl.DataFrame

    def _repr_html_(self) -> str:
        return html_table(f"The best setting scored {self.score:.4g}, and is in {self.file}", self.trials.to_dicts())


def search_study(
    file: PathLike,
    out: PathLike | None = None,
    *,
    ray: str = cluster.LOCAL,
    workers: int | None = None,
    runs: PathLike = RUNS,
) -> SearchResult:
    """Search the space in a study file's `search`, and write the best settings as YAML for `--config`.

    A trial scores its best epoch. Trials use the study's first seed. Their scores are exported with the study, as the
    table `search`, and never reach the leaderboard.

    Args:
        out: Where the settings go. By default, `best.yaml` in the study's folder under `runs`.
        ray: The address of a Ray cluster. By default, Ray is started on this machine.
        workers: How many trials run at once on this machine.
    """
    state = StudyState(file, runs)
    plan, base = _checked(state, file)
    target = Path(out or state.store.folder / "best.yaml")
    if target.is_dir():
        raise InputError(f"{target}: is a folder; name a file for the settings")
    target.parent.mkdir(parents=True, exist_ok=True)
    store = Store(state.store.folder / "search")
    with store.claimed():
        earlier = {record.trial for record in store.records()}
        with cluster.connected(ray, workers, state.stages) as session:
            trials = _tune(plan, base, JobMaker(state, store.folder), session.cluster_resources()["CPU"])
        store.tidy()
        tried = [record for record in store.records() if record.trial not in earlier]
    scored = sorted((t for t in trials if not t["error"]), key=lambda t: t["score"], reverse=plan.mode == "max")
    if not scored:
        raise OrchestAIError(f"every trial failed; the first with: {trials[0]['error']}")
    best, score = {key: scored[0][key] for key in plan.space}, scored[0]["score"]
    write_text(target, _as_yaml(plan, base, best, score))
    with replacing(state.store.folder / SEARCHED) as scratch:
        _epoch_scores(plan, tried, store.folder).write_parquet(scratch)
    rows = scored + [trial for trial in trials if trial["error"]]
    return SearchResult(best, score, target, pl.DataFrame(rows, strict=False, infer_schema_length=None))


def _checked(state: StudyState, file: PathLike) -> tuple[Search, Trial]:
    plan, trials = state.study.search, state.trials()
    if plan is None:
        raise InputError(f"{file}: search: Field required")
    if state.study.stages or any(trial.varied != trials[0].varied for trial in trials):
        raise InputError(f"{file}: search: tunes one setting, so leave out `stages`, `grid` and `list`")
    dotted = {key: choices for key, choices in plan.space.items() if "." in key}
    if dotted and not isinstance(trials[0].parameters.get("config") or {}, dict):
        raise InputError(f"{file}: parameters.config: must be a mapping, for the search to add to")
    for key, choices in dotted.items():
        for value in (choices.low, choices.high) if isinstance(choices, Range) else choices:
            try:
                load_settings(_parameters(trials[0], {key: value})["config"])
            except InputError as error:
                raise InputError(f"{file}: search.space.{key}: {error}") from None
    return plan, trials[0]


def _tune(plan: Search, base: Trial, jobs: JobMaker, cluster_cpus: float) -> list[dict[str, Any]]:
    import optuna
    from ray import tune
    from ray.tune.schedulers import ASHAScheduler
    from ray.tune.search.optuna import OptunaSearch

    class Progress(tune.Callback):
        def on_trial_complete(self, iteration: int, trials: list[Any], trial: Any, **info: Any) -> None:
            score, epochs = trial.last_result.get(_BEST), trial.last_result.get("training_iteration")
            print(f"{plan.metric} {score:.4g} in {epochs} epochs: {_values(plan, trial.config)}", file=sys.stderr)

    optuna.logging.set_verbosity(logging.ERROR)
    logging.getLogger("ray.tune").setLevel(logging.CRITICAL)  # failures are in the result, without their tracebacks
    stage = jobs.state.stages[base.stage]
    cpus = stage.cpus or 1
    space = {key: _distribution(choices) for key, choices in plan.space.items()}
    config = tune.TuneConfig(
        num_samples=plan.trials,
        search_alg=OptunaSearch(space, metric=_BEST, mode=plan.mode, seed=base.seed),
        # The notebook decides how many epochs there are, so ASHA gets a ceiling that is never reached.
        scheduler=ASHAScheduler(
            metric=_BEST, mode=plan.mode, max_t=10**6, grace_period=plan.grace_epochs, reduction_factor=plan.reduction
        ),
        max_concurrent_trials=max(1, int(cluster_cpus // cpus)),  # or Optuna would propose all before seeing any
        trial_dirname_creator=lambda trial: trial.trial_id,
    )
    trainable = tune.with_resources(partial(_train, plan=plan, base=base, jobs=jobs), {"cpu": cpus, "gpu": stage.gpus})
    with (
        tempfile.TemporaryDirectory(dir=jobs.folder) as storage,
        cluster.setting({"TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1"}),
    ):
        run = tune.RunConfig(name="tune", storage_path=storage, verbose=0, callbacks=[Progress()])
        results: Any = tune.Tuner(trainable, tune_config=config, run_config=run).fit()
        return [
            _values(plan, result.config)
            | {"score": result.metrics.get(_BEST), "epochs": result.metrics.get("training_iteration", 0)}
            | {"error": result.error and str(getattr(result.error, "cause", result.error))}
            for result in results
        ]


def _train(proposal: dict[str, Any], plan: Search, base: Trial, jobs: JobMaker) -> None:
    """Run the notebook, passing each epoch on to Tune, which ends this process to stop the trial."""
    parameters = _parameters(base, _values(plan, proposal))
    job = jobs.make(replace(base, parameters=parameters, basis=base.basis | {"parameters": digest(parameters)}), {})
    job = replace(job, stage=job.stage.model_copy(update={"retries": 0}))  # epochs once reported cannot be taken back
    relay = _Relay(plan, job)
    record = cluster.run_on_node(job, cancelled=relay)
    relay()
    if record.error:
        raise OrchestAIError(record.error)
    if not relay.scores:
        names = {name for epoch in relay.epochs for name in epoch}
        raise OrchestAIError(f"search.metric: no epoch reported it: {unknown('score', plan.metric, sorted(names))}")


class _Relay:
    """Each call reports the epochs that a job has logged since the last."""

    def __init__(self, plan: Search, job: Job) -> None:
        self.plan, self.file = plan, job.folder / EPOCHS
        self.epochs: list[dict[str, float | None]] = []
        self.scores: list[float] = []

    def __call__(self) -> bool:
        from ray import tune

        *whole_lines, _ = self.file.read_text().split("\n")
        for epoch in map(json.loads, whole_lines[len(self.epochs) :]):
            self.epochs.append(epoch)
            if (score := epoch.get(self.plan.metric)) is not None:
                self.scores.append(score)
                tune.report({_BEST: max(self.scores) if self.plan.mode == "max" else min(self.scores)})
        return False


def _epoch_scores(plan: Search, records: list[Record], folder: Path) -> pl.DataFrame:
    """The rows of the exported `search` table."""
    rows = []
    for number, record in enumerate(records, 1):
        values = {key: (record.parameters["config"] if "." in key else record.parameters)[key] for key in plan.space}
        about = record.model_dump(include={"study", "trial", "method", "seed", "dataset", "commit"})
        about |= {"number": number, "settings": json.dumps(values), "stopped": record.status != "ok"}
        *whole_lines, _ = (folder / record.trial / EPOCHS).read_text().split("\n")
        scores = [score for line in whole_lines if (score := json.loads(line).get(plan.metric)) is not None]
        rows += [about | {"epoch": n, "metric": plan.metric, "value": score} for n, score in enumerate(scores, 1)]
    return pl.DataFrame(rows)


def _distribution(choices: Range | list[Any]) -> Any:
    from optuna.distributions import CategoricalDistribution, FloatDistribution, IntDistribution

    if isinstance(choices, list):
        return CategoricalDistribution(range(len(choices)))  # by position, as a choice may be a list or a mapping
    if isinstance(choices.low, int) and isinstance(choices.high, int):
        return IntDistribution(choices.low, choices.high, log=choices.log)
    return FloatDistribution(choices.low, choices.high, log=choices.log)


def _values(plan: Search, proposal: dict[str, Any]) -> dict[str, Any]:
    return {key: c[proposal[key]] if isinstance(c, list) else proposal[key] for key, c in plan.space.items()}


def _parameters(base: Trial, values: dict[str, Any]) -> dict[str, Any]:
    """Dotted names are settings, and go into `config`. The others are the notebook's own parameters."""
    settings = {key: value for key, value in values.items() if "." in key}
    own = {key: value for key, value in values.items() if key not in settings}
    return merged(base.parameters, own | ({"config": settings} if settings else {}))


def _as_yaml(plan: Search, base: Trial, best: dict[str, Any], score: float) -> str:
    notes = [f"The best of {plan.trials} trials, with {plan.metric} {score:.6g}."]
    notes += [f"Notebook parameter {key}: {json.dumps(value)}" for key, value in best.items() if "." not in key]
    settings = {}
    if any("." in key for key in best):
        settings = load_settings(_parameters(base, best)["config"]).model_dump(mode="json", exclude_unset=True)
    return "".join(f"# {note}\n" for note in notes) + yaml.safe_dump(settings)
