"""Ray, always inside a network namespace that has only loopback."""

import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
import yaml
from support.studies import COMMAND, enact, table, write_notebook, write_study

from orchestai import export, run_study
from orchestai.storage.settings import load_settings

ISOLATED = ["unshare", "--map-root-user", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "-"]

TWO_NODES = """
import os, pathlib, subprocess, sys, tempfile
from orchestai.research.studies.cluster import offline_environment
with tempfile.TemporaryDirectory() as home:
    os.environ.update(offline_environment(pathlib.Path(home)))
    from ray.cluster_utils import Cluster
    cluster = Cluster()
    try:
        cluster.add_node(num_cpus=1, num_gpus=1, include_dashboard=False)
        cluster.add_node(num_cpus=2)
        status = subprocess.call([*sys.argv[1:], cluster.address])
    finally:
        cluster.shutdown()
sys.exit(status)
"""
DRAWS = """
import os, psutil, random, orchestai
value = random.Random(seed).random() + hash("text") % 7 + (float(open(before).read()) if before else 0)
(orchestai.output_folder() / "value").write_text(str(value))
node = next((parent.pid for parent in psutil.Process().parents() if parent.name() == "raylet"), 0)
where = {"node": [node], "gpus": [os.environ.get("CUDA_VISIBLE_DEVICES", "")]}
orchestai.log_metrics({"value": value, "threads": int(os.environ["OMP_NUM_THREADS"])}, tables={"where": where})
"""
TRAINS = """
import os, time
from orchestai.core.progress import report_epoch
assert os.environ["HOME"] == home
first = not os.path.exists("first")
open("first", "w").close()
if not first and not os.path.exists("second"):
    open("second", "w").close()
    raise ValueError("diverged")
for epoch in range(1, 5):
    report_epoch({"epoch": epoch, "dev_loss": (1 if first else 9) + abs(epoch - 3) + rate})
if not first:
    time.sleep(600)  # only ASHA ends this
"""


@pytest.fixture
def isolated():
    if not find_spec("ray"):
        pytest.skip("the `ray` extra is not installed")
    if subprocess.run(["env", *ISOLATED, "true"], capture_output=True).returncode:
        pytest.skip("Ray's tests need a network namespace, which `unshare` and `ip` cannot make here")

    def run(*command):
        done = subprocess.run([*ISOLATED, *command], capture_output=True, text=True, timeout=500)
        assert done.returncode == 0, done.stdout + done.stderr
        return done

    return run


def test_two_nodes_give_the_results_of_local_processes(isolated):
    write_notebook("train.ipynb", DRAWS, "seed = before = None")
    stages = {
        "first": {"cpus": 1, "gpus": 1},
        "second": {"cpus": 2, "needs": {"before": {"stage": "first", "file": "value"}}},
    }
    write_study(seeds=[3], stages=stages)
    isolated(sys.executable, "-c", TWO_NODES, *COMMAND, "study", "run", "study.yaml", "--runs", "on-ray", "--ray")
    assert run_study("study.yaml", quiet=True).ok
    export("local")
    export("ray", runs="on-ray")
    assert table("metrics", "ray").drop("trial").equals(table("metrics", "local").drop("trial"))
    assert table("where", "ray")["node"].n_unique() == 2
    assert table("where", "ray")["gpus"][0] == "0"


def test_a_search_stops_a_poor_trial_survives_a_failed_one_and_writes_settings(isolated):
    write_notebook("train.ipynb", TRAINS, "seed = rate = config = home = None")
    space = {"rate": {"low": "1e-3", "high": 0.1, "log": True}, "planner.encoder": ["small", "large"]}
    search = {"metric": "dev_loss", "mode": "min", "trials": 3, "grace_epochs": 1, "reduction": 2, "space": space}
    write_study(parameters={"home": str(Path.home())}, search=search)
    done = isolated(*COMMAND, "study", "search", "--ray", "study.yaml", "--workers", "1", "--out", "best.yaml")

    records = sorted(
        (yaml.safe_load(f.read_text()) for f in Path("runs").rglob("trial.json")), key=lambda r: r["started"]
    )
    assert [record["status"] for record in records] == ["ok", "failed", "interrupted"]
    best = records[0]["parameters"]
    assert f"scored {1 + best['rate']:.4g}" in done.stdout  # its best epoch, not its last
    assert "failed: In [3]: ValueError: diverged" in done.stdout
    assert "Traceback" not in done.stderr
    assert load_settings("best.yaml").planner.encoder == best["config"]["planner.encoder"]
    assert export() == []

    enact(lambda **parameters: None)
    export()
    searched = table("search")
    assert searched.filter(number=1, stopped=False)["value"].arg_min() == 2
    assert searched.filter(stopped=True)["number"].unique().to_list() == [3]  # the second failed before any epoch
    assert set(searched["trial"]).isdisjoint(table("trials")["trial"])
    Path("runs/layers/search.parquet").unlink()  # as in a fresh clone
    export()
    assert table("search").equals(searched)
