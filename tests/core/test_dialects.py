from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft7Validator, Draft202012Validator

from orchestai.core.errors import InputError
from orchestai.core.schema import plain, type_of
from orchestai.core.tool import Tool

DRAFT_7 = {"$schema": "http://json-schema.org/draft-07/schema#"}
TEXT, WHOLE = {"type": "string"}, {"type": "integer"}
CITY = {"type": "object", "properties": {"city": TEXT}, "required": ["city"]}


def read(takes):
    made = Tool.from_definition({"name": "t", "inputSchema": takes})
    assert Tool.from_definition(made.definition()) == made
    return made


@pytest.mark.parametrize(
    ("root", "schema", "good", "bad"),
    [
        (DRAFT_7, {"items": [TEXT, WHOLE]}, ["a", 1], [1, "a"]),
        (DRAFT_7, {"dependencies": {"a": ["b"]}}, {"a": 1, "b": 1}, {"a": 1}),
        ({}, {"items": [TEXT, WHOLE]}, ["a", 1], [1, "a"]),
        ({}, {"minimum": 0, "exclusiveMinimum": True}, 1, 0),
        (DRAFT_7, {"pattern": r"^\p{L}+$"}, "Zoë", "R2"),
        ({}, {"patternProperties": {r"^\p{Lu}": WHOLE}, "additionalProperties": False}, {"É": 1}, {"é": 1}),
        ({}, {"properties": {"$ref": WHOLE}, "default": {"$ref": "data"}}, {"$ref": 1}, {"$ref": "a"}),
        ({"$defs": {"c": CITY | {"$anchor": "city"}}}, {"$ref": "#city"}, {"city": "Oslo"}, {}),
    ],
)
def test_a_parameter_is_read_in_its_dialect(root, schema, good, bad):
    check = read(root | {"properties": {"x": schema}}).parameters["x"].validator
    assert check.is_valid(good) and not check.is_valid(bad)


@pytest.mark.parametrize(
    ("takes", "required"),
    [
        ({"$ref": "#/definitions/c", "definitions": {"c": CITY}}, {"city": True}),
        ({"allOf": [CITY, {"properties": {"days": WHOLE}}]}, {"city": True, "days": False}),
        ({"oneOf": [CITY, {"properties": {"zip": TEXT}, "required": ["zip"]}]}, {"city": False, "zip": False}),
        ({"type": "object", "additionalProperties": False}, {}),
    ],
)
def test_parameters_are_found_however_the_root_is_built(takes, required):
    assert {name: parameter.required for name, parameter in read(takes).parameters.items()} == required


def test_a_choice_of_constants_is_an_enum_and_other_names_are_taken_only_where_that_is_meant():
    size = read({"properties": {"size": {"oneOf": [{"const": "s", "title": "Small"}, {"const": "m"}]}}})
    assert (plain(size.parameters["size"].schema)["enum"], type_of(size.parameters["size"].schema)) == (
        ["s", "m"],
        "string",
    )
    assert read({"type": "object", "additionalProperties": WHOLE}).parameter("any").schema == WHOLE
    assert read(CITY | {"additionalProperties": True}).parameter("any") is None


def test_a_definition_names_its_draft_only_where_that_matters():  # stored runs know a tool by its definition
    assert read(DRAFT_7 | CITY).definition()["inputSchema"] == CITY


def test_types_that_all_name_each_other_are_followed_only_so_far():
    every = {"properties": {str(n): {"$ref": f"#/$defs/{n}"} for n in range(12)}, "type": "object"}
    takes = every | {"$defs": dict.fromkeys(every["properties"], every)}
    check = Tool.from_definition({"name": "t", "parameters": takes}).parameters["0"].validator
    assert check.is_valid({"1": {"2": {"3": {}}}}) and not check.is_valid({"1": 2})


def nested(depth):
    return {"properties": {"x": nested(depth - 1)}} if depth else {}


@pytest.mark.parametrize(
    ("takes", "says"),
    [
        ({"$ref": "file:///schema.json"}, "no other reference"),
        ({"properties": {"x": {"pattern": "("}}}, "the pattern"),
        ({"properties": {"x": {"pattern": "((a{1000}){1000}){100}"}}}, "limit"),
        ({"city": TEXT}, "under 'properties'"),
        ({"$ref": "#/$defs/c", "$defs": {"c": {"required": 5}}}, "required"),
        ({"$schema": "http://json-schema.org/draft-03/schema#", "required": True}, "required"),
        (nested(50), "nested"),
        (nested(400), "nested"),
    ],
)
def test_what_cannot_be_read_is_refused(takes, says):
    with pytest.raises(InputError, match=says):
        read(takes)


LEAVES = [TEXT, WHOLE, {"const": 1}, {"const": "a"}, {"enum": ["a", None]}, {"minimum": 1}, {"required": ["a"]}]
SCHEMAS = st.recursive(
    st.sampled_from([*LEAVES, {"$ref": "#/definitions/shared"}]),
    lambda inner: st.one_of(
        st.dictionaries(st.sampled_from(["allOf", "anyOf", "oneOf"]), st.lists(inner, min_size=1, max_size=3)),
        st.dictionaries(st.sampled_from(["items", "not"]), inner),
        st.fixed_dictionaries({"properties": st.dictionaries(st.sampled_from(["a", "definitions"]), inner)}),
    ),
    max_leaves=6,
)
VALUES = [None, 0, 1, 1.0, "a", "b", [], [1], ["a"], {}, {"a": 1}, {"a": "a"}, {"a": {"a": 0}}, {"definitions": 0}]


@settings(derandomize=True, deadline=None, database=None)
@given(SCHEMAS, st.sampled_from(LEAVES), st.sampled_from([Draft7Validator, Draft202012Validator]))
def test_a_parameter_alone_accepts_what_the_whole_schema_does(schema, shared, draft):
    takes = {"$schema": draft.META_SCHEMA["$id"], "properties": {"x": schema}, "definitions": {"shared": shared}}
    ours, theirs = read(takes).parameters["x"].validator, draft(takes)
    assert [ours.is_valid(value) for value in VALUES] == [theirs.is_valid({"x": value}) for value in VALUES]


KEYWORDS = ["type", "properties", "required", "items", "anyOf", "enum", "minItems", "pattern", "$ref", "default", "x"]
JUNK = st.recursive(
    st.sampled_from([None, True, 1, "string", "int", "#/default", TEXT]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=3),
    max_leaves=6,
)


@settings(derandomize=True, deadline=None, database=None, max_examples=200)
@given(JUNK)
def test_any_schema_is_refused_or_can_be_checked_against(schema):
    with suppress(InputError):
        made = Tool.from_definition({"name": "t", "inputSchema": {"properties": {"x": schema}, "default": schema}})
        assert all(p.validator.is_valid(value) in (True, False) for p in made.parameters.values() for value in VALUES)
