from support.planners import TOOLS

from orchestai import tool
from orchestai.core.catalogue import Catalogue


def test_a_function_gives_its_signature_and_docstring():
    @tool
    def book(room: str, hours: int | None = None) -> list[str]:
        """Book a room.

        Args:
            room: Its name.
        """
        return [room]

    made = Catalogue([book])["book"]
    assert (made.description, made.effects, made.returns["type"]) == ("Book a room.", "unsafe", "array")
    assert [(p.name, p.required, p.description) for p in made.parameters.values()] == [
        ("room", True, "Its name."),
        ("hours", False, ""),
    ]
    assert book("a") == ["a"]


def test_definitions_read_back_as_they_were_written():
    catalogue = Catalogue(TOOLS)
    assert Catalogue(catalogue.definitions()).definitions() == catalogue.definitions()
    assert list(catalogue["find_contact"].fields) == ["email", "age"]
