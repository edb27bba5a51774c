"""What a trial really read decides whether it stands, whatever its study file lists."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from random import Random

from support.studies import table, write_notebook, write_study

from orchestai import export, run_study

# Names are put together as the notebook runs, so that only watching it can tell which files it reads.
READS = """
import duckdb, glob, importlib, numpy, orchestai, os, pathlib, polars, sqlite3, subprocess, sys, tempfile
from orchestai.storage.settings import load_settings
ways = [
    lambda name: open(name).read(),
    lambda name: pathlib.Path(name).absolute().read_bytes(),
    lambda name: numpy.loadtxt(name, dtype=str),
    lambda name: polars.read_csv(name),
    lambda name: polars.scan_csv(name).collect(),
    lambda name: subprocess.run(["cat", name]),
    lambda name: subprocess.run([sys.executable, "-c", "open(input())"], input=name, text=True),
]
for way, number in zip(ways, numbers):
    way(f"files/{number}" + ".csv")
importlib.import_module("hel" + "per")
load_settings(config)
duckdb.sql("FROM 'native.csv'").fetchall()
sqlite3.connect("rows" + ".db").execute("SELECT 1")
open("link" + "ed").read(), glob.glob("parts/*.txt")
try:
    open("option" + "al")
except FileNotFoundError:
    pass
pathlib.Path("scratch.txt").write_text("its own"), pathlib.Path("scratch.txt").read_text()
tempfile.TemporaryFile(dir="."), os.makedirs("files", exist_ok=True)
with tempfile.TemporaryDirectory() as folder:
    polars.DataFrame({"a": [1]}).write_csv(f"{folder}/a.csv"), polars.read_csv(f"{folder}/a.csv"), os.listdir(folder)
orchestai.log_metrics({"score": 1})
"""
EDITS = """
import orchestai, pathlib, subprocess
score = float(pathlib.Path("data.txt").read_text())
if seed == 0 and score == 1:
    subprocess.run("echo 2 > data.txt", shell=True)  # as an editor would, unseen
orchestai.log_metrics({"score": score})
"""


def notes():
    return run_study("study.yaml", dry_run=True).trials["note"].to_list()


def test_a_trial_runs_again_exactly_when_something_that_it_read_changes(tmp_path, monkeypatch):
    (project := tmp_path / "project").mkdir()
    monkeypatch.chdir(project)
    for folder in ("files", "parts"):
        Path(folder).mkdir()
    numbers = Random(0).sample(range(12), 7)
    files = {f"files/{number}.csv": number in numbers for number in range(12)}
    files |= dict.fromkeys(["helper.py", "deeper.py", "a.yaml", "b.yaml", "native.csv", "target"], True)
    for name in [*files, "notes.txt"]:
        Path(name).write_text("import deeper\n" if name == "helper.py" else "# 1\n")
    with closing(sqlite3.connect("rows.db")) as database:
        database.execute("CREATE TABLE rows (a)")
    Path("linked").symlink_to("target")
    write_notebook("train.ipynb", READS, "seed = numbers = config = None")
    result = run_study(write_study(seeds=1, parameters={"numbers": numbers, "config": ["a.yaml", "b.yaml"]}))
    assert result.ok, result.trials["note"][0]

    def check():
        assert notes() == [""]
        new = {"parts/more.txt": True, "optional": True, "unrelated.txt": False}
        for name, read in (files | new | {"rows.db": True, "notes.txt": False, "scratch.txt": False}).items():
            before = Path(name).read_bytes() if Path(name).exists() else None
            Path(name).write_text("# 2\n")
            assert notes()[0].endswith("changed") == read, name
            Path(name).unlink() if before is None else Path(name).write_bytes(before)

    check()
    export()
    assert "orchestai:storage/settings.py" in table("trials")["reads"][0]
    shutil.rmtree("runs")
    monkeypatch.chdir(project.rename(tmp_path / "clone"))
    check()


def test_trials_that_an_edit_overtook_are_not_published():
    Path("data.txt").write_text("1")
    write_notebook("train.ipynb", EDITS)
    result = run_study(write_study(seeds=2), workers=1, quiet=True)
    assert result.trials["note"].to_list() == ["data.txt changed while the study ran", ""]
    export()
    assert table("metrics").select("seed", "value").rows() == [(1, 2)]
