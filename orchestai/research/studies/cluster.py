"""The Ray back end, and the way that Ray is started or joined."""

import logging
import os
import sys
import tempfile
import warnings
from collections.abc import Iterator, Mapping
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from joblib import cpu_count

from orchestai.core.errors import InputError, OrchestAIError
from orchestai.research.studies.definition import Stage
from orchestai.research.studies.job import Job, Submit, run_job
from orchestai.research.studies.store import Record
from orchestai.storage.extras import require

LOCAL = "local"
_LOOPBACK = (LOCAL, "localhost", "127.0.0.1")
_REAL_HOME = "ORCHESTAI_REAL_HOME"


@contextmanager
def on_ray(address: str, workers: int | None, stages: Mapping[str, Stage]) -> Iterator[Submit]:
    """Each job is a Ray task that holds its stage's CPUs and GPUs."""
    with connected(address, workers, stages) as ray:
        task, submitted = ray.remote(run_on_node), []

        def submit(job: Job) -> Future[Record]:
            stage, source = job.stage, {"env_vars": {"PYTHONPATH": str(job.watch.snapshot)}}
            needs = {"num_cpus": stage.cpus or 1, "num_gpus": stage.gpus}
            submitted.append(task.options(**needs, max_retries=stage.retries, runtime_env=source).remote(job))
            return submitted[-1].future()

        try:
            yield submit
        finally:
            for reference in submitted:
                ray.cancel(reference)


def run_on_node(job: Job, **options: Any) -> Record:
    if not (job.watch.snapshot.is_dir() and job.watch.working_folder.is_dir()):
        raise OrchestAIError(f"a node cannot see {job.watch.runs} or {job.watch.working_folder}; they must be shared")
    os.environ["HOME"] = os.environ.get(_REAL_HOME) or str(Path.home())  # where the user's models are cached
    return run_job(job, job.stage.cpus or 1, **options)


@contextmanager
def connected(address: str, workers: int | None, stages: Mapping[str, Stage]) -> Iterator[Any]:
    """Yield the `ray` module, started on this machine or joined to the cluster at `address`."""
    require("ray", "ray", "optuna")
    if workers and address != LOCAL:
        raise InputError("workers: on a cluster, its size and each stage's `cpus` decide how many trials run at once")
    with ExitStack() as stack:
        if "ray" not in sys.modules or not sys.modules["ray"].is_initialized():
            cpus = workers * max(stage.cpus or 1 for stage in stages.values()) if workers else cpu_count()
            _start(address, cpus, Path(stack.enter_context(tempfile.TemporaryDirectory())))
            stack.callback(sys.modules["ray"].shutdown)
        ray = sys.modules["ray"]
        nodes = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        for name, stage in stages.items():
            if not any(node.get("CPU", 0) >= (stage.cpus or 1) and node.get("GPU", 0) >= stage.gpus for node in nodes):
                problem = f"stage {name!r} asks for cpus: {stage.cpus or 1} and gpus: {stage.gpus:g}, which no node has"
                if address == LOCAL:
                    raise InputError(problem)
                warnings.warn(f"{problem}; it waits for one to join", stacklevel=1)
        yield ray


def offline_environment(home: Path) -> dict[str, str]:
    """What keeps a Ray on this machine from calling out. It must be set before Ray is imported.

    Left alone, Ray finds its own address by way of a public DNS server. It also asks cloud metadata services where
    it runs, even with usage statistics off, unless its home folder holds a cluster configuration.
    """
    (home / "ray_bootstrap_config.yaml").write_text("{}\n")
    return {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "HOME": str(home),
        _REAL_HOME: os.environ.get(_REAL_HOME) or str(Path.home()),
    }


@contextmanager
def setting(variables: Mapping[str, str]) -> Iterator[None]:
    """Set environment variables for a while."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)


def _start(address: str, cpus: int, home: Path) -> None:
    environment = offline_environment(home) if address == LOCAL else {"RAY_USAGE_STATS_ENABLED": "0"}
    if address.partition(":")[0] in _LOOPBACK:
        environment["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"
    with setting(environment):
        import ray
        from ray._private.ray_constants import ENABLE_RAY_CLUSTER

        if address == LOCAL and ENABLE_RAY_CLUSTER:
            raise InputError(
                "Ray was imported earlier, so it would listen beyond this machine: "
                "set RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER=0 before that import, or call ray.init() yourself"
            )
        own: dict[str, Any] = {"num_cpus": cpus, "include_dashboard": False} if address == LOCAL else {}
        try:
            ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
        except (ConnectionError, ValueError) as error:
            raise InputError(f"no Ray cluster at {address!r}: {error}") from None
