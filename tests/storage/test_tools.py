import json

import pytest
import yaml

from orchestai.core.catalogue import Catalogue
from orchestai.core.errors import InputError
from orchestai.storage.tools import read_tools

TAKES = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}
BARE = {"name": "weather", "description": "Météo", "parameters": TAKES}


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("wrapped.json", json.dumps([{"type": "function", "function": BARE}]).encode("utf-8-sig")),
        ("mcp.JSON", json.dumps({"tools": [BARE | {"parameters": None, "inputSchema": TAKES}]}).encode("utf-16")),
        ("bare.yaml", yaml.safe_dump([BARE], allow_unicode=True).replace("\n", "\r\n").encode("utf-8-sig")),
    ],
)
def test_every_spelling_of_a_tools_file_is_the_same_catalogue(name, data, tmp_path):
    (tmp_path / name).write_bytes(data)
    assert read_tools(tmp_path / name).definitions() == Catalogue([BARE]).definitions()


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("t.json", json.dumps([BARE, BARE]), "two tools are named 'weather'"),
        ("t.json", '[\n{"name": }]', "line 2"),
        ("t.json", json.dumps([BARE | {"parameters": {"type": "thing"}}]), "entry 1.*not a valid JSON Schema"),
        ("t.yaml", "[]", "holds no tools"),
        ("t.py", "x = 1\n1 / 0", "line 2: ZeroDivisionError"),
    ],
)
def test_a_bad_tools_file_is_named(name, text, message, tmp_path):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_tools(tmp_path / name)
