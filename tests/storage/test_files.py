import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.runs import workspace  # noqa: F401

from orchestai.core.errors import InputError
from orchestai.storage import files, folders

LAUGHS = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(12))
TOWER = "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.yaml", LAUGHS, "aliases expand"),
        ("a.yaml", LAUGHS.replace("[x]", "{x: 1}").replace(" [*", " {<<: [*").replace(",]", "]}"), "aliases expand"),
        ("a.yaml", TOWER, "100 levels"),
        ("a.yaml", "a: &a [*a]", "line 1.*refers to what holds it"),
        ("a.yaml", "[" * 5000, "nested deeper"),
        ("a.yaml", "a: " + "1" * 5000, "4,300 digits"),
        ("a.yaml", "a: 1\nb: 2\na: 3", "line 3.*'a' is given twice"),
        ("a.yaml", '"\\ud800": 1', "surrogate"),
        ("a.yaml", "a: !!bool maybe", "not valid YAML"),
        ("a.json", "[\n" + "1" * 5000 + "]", "line 2.*4,300 digits"),
        ("a.json", '{"\\ud800": 1}', "surrogate"),
        ("a.json", "[" * 5000, "nested deeper"),
        ("a.json", "", "not valid JSON"),
    ],
    ids=lambda value: value[:20],
)
def test_a_document_past_a_limit_is_refused(name, text, message):
    Path(name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        files.read_document(name)


def test_yaml_is_read_as_written():
    text = "[2031-05-06, NO, on, 12:30, 007, 1e-3, -2, 1.5, true, null, 10_000, &a {x: 1}, {<<: *a, y: 2}]"
    numbers = [0.001, -2, 1.5, True, None, 10_000]
    assert files.parse_yaml(text, "") == [
        "2031-05-06",
        "NO",
        "on",
        "12:30",
        "007",
        *numbers,
        {"x": 1},
        {"x": 1, "y": 2},
    ]


KILLED = """
import os, sys
from orchestai.storage import files, folders
left = int(sys.argv[1])
def die(event, _):
    global left
    if event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.chmod") and (left := left - 1) < 0:
        os._exit(9)
for number in range(left + 1):
    if not os.fork():
        left = number
        sys.addaudithook(die)
        with folders.writing(f"{number}/saved", "thing", 1) as folder:
            files.write_text(folder / "a", "new")
        os._exit(0)
    print(os.wait()[1])
"""


def save(path, text):
    with folders.writing(path, "thing", 1) as folder:
        files.write_text(folder / "a", text)


def test_a_save_killed_at_any_point_leaves_the_old_or_the_new_and_the_next_one_tidies_up():
    for number in range(25):
        save(f"{number}/saved", "old")
    ends = subprocess.run([sys.executable, "-c", KILLED, "24"], capture_output=True, check=True).stdout.split()
    assert ends[0] != b"0" and ends[-1] == b"0"
    assert any(not Path(f"{number}/saved").exists() for number in range(25))
    for number in range(25):
        folders.verify(path := Path(f"{number}/saved"), "thing", 1)
        assert (path / "a").read_text() in ("old", "new")
        save(path, "newer")
        assert list(path.parent.iterdir()) == [path]


def test_writers_of_one_path_take_turns_and_one_that_fails_changes_nothing():
    def add_one(_):
        with files.replacing("count") as scratch:
            scratch.write_text(str(int(Path("count").read_text()) + 1))

    files.write_text("count", "0")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(add_one, range(40)))
    with pytest.raises(ZeroDivisionError), files.replacing("count") as scratch:
        scratch.write_text(str(1 / 0))
    assert Path("count").read_text() == "40" and list(Path().iterdir()) == [Path("count")]


def test_modes_follow_the_umask():
    before = os.umask(0o002)
    try:
        with folders.writing("saved", "thing", 1) as folder:
            (folder / "weights").touch(0o600)
        files.write_json("shared", {})
        files.write_json("own", {}, private=True)
    finally:
        os.umask(before)
    assert [Path(name).stat().st_mode & 0o777 for name in ("saved/weights", "shared", "own")] == [0o664, 0o664, 0o600]
