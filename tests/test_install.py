"""An installed copy runs the README's request outside the checkout, with its declared dependencies and no others."""

import json
import os
import re
import subprocess
import sys
import sysconfig
import venv
from importlib.metadata import Distribution, distribution
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from orchestai.storage.folders import verify

ROOT = Path(__file__).parents[1]
REQUEST = "Summarise this, put the summary into German, and list who is mentioned"


def run(*command, cwd):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=1800)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def dependencies(package):
    """Everything that installing `package` without extras would bring, as it is installed here."""
    found, waiting = {}, [(package, "")]
    while waiting:
        parent, extra = waiting.pop()
        for needed in map(Requirement, parent.requires or []):
            if needed.marker is None or needed.marker.evaluate({"extra": extra}):
                for key in {(needed.name, wanted) for wanted in {"", *needed.extras}} - found.keys():
                    found[key] = distribution(needed.name)
                    waiting.append((found[key], key[1]))
    return found.values()


def install(source, home):
    """Install `source` into a new environment. Its dependencies are linked from this one, not downloaded again."""
    venv.create(home, symlinks=True)
    run(sys.executable, "-m", "pip", "--python", home / "bin/python", "install", "--no-deps", source, cwd=home)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": home}))
    for needed in dependencies(Distribution.at(next(packages.glob("orchestai-*.dist-info")))):
        for name in {file.parts[0] for file in needed.files} - {"..", "__pycache__"}:
            if not (packages / name).exists():
                (packages / name).symlink_to(needed.locate_file(name))


def wheel(folder):
    run(sys.executable, "-m", "build", "--wheel", "--outdir", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def test_an_install_from_a_git_url_has_the_shipped_planner_and_router(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    install(f"git+{ROOT.as_uri()}", tmp_path)
    code = "from orchestai import toolbox; print(toolbox.PLANNER, toolbox.ROUTER, sep='\\n')"
    shipped = run(tmp_path / "bin/python", "-c", code, cwd=tmp_path).splitlines()
    for folder, kind in zip(map(Path, shipped), ["planner", "router"], strict=True):
        assert folder.is_relative_to(tmp_path)
        verify(folder, kind, 1)


def test_an_installed_wheel_runs_the_request(tmp_path):
    home = tmp_path / "env"
    install(wheel(tmp_path), home)
    imported = run(home / "bin/python", "-c", "import orchestai; print(orchestai.__file__)", cwd=tmp_path)
    assert Path(imported).is_relative_to(home)

    first_example = re.search(r"(?s)```python\n(.*?)```", (ROOT / "README.md").read_text())[1]
    run(home / "bin/python", "-c", first_example, cwd=tmp_path)
    assert (Path(imported).parent / "planning/general/CARD.md").is_file()

    report = ROOT / "data/samples/report.txt"
    result = json.loads(run(home / "bin/orchestai", "run", REQUEST, "-i", report, "--json", cwd=tmp_path))
    assert result["status"] == "ok"
    assert sorted(step["tool"] for step in result["plan"]["steps"]) == ["entities", "summarize", "translate"]
    assert all(step["output"] for step in result["steps"].values())
