"""Refusing a workbook that is small on disk and vast in memory, before the library unpacks it.

A sheet is held as the whole rectangle up to its last cell, with repeated rows and shared strings written out.
"""

import zipfile
import zlib
from io import BytesIO
from xml.parsers import expat

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike
from orchestai.storage.files import MAX_FILE_MB

FREE_SIZE = 1_000_000  # cells and characters that any workbook may hold
MAX_GROWTH = 20  # and beyond those, for each byte of its XML


def check_workbook(data: bytes, path: PathLike) -> None:
    if data.startswith(b"\xd0\xcf\x11\xe0"):  # the old .xls, whose format bounds it
        return
    try:
        with zipfile.ZipFile(BytesIO(data)) as archive:
            if (unpacked := sum(part.file_size for part in archive.infolist())) > MAX_FILE_MB << 20:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_FILE_MB} MB")
            sheets = _Sheets(path, FREE_SIZE + MAX_GROWTH * unpacked)
            for name in sorted(archive.namelist(), key=lambda name: "sharedstrings" not in name.lower()):
                if name.lower().endswith(".xml") and archive.getinfo(name).file_size:
                    parser = expat.ParserCreate()
                    parser.StartElementHandler, parser.EndElementHandler = sheets.start, sheets.end
                    parser.CharacterDataHandler, parser.buffer_text = sheets.text, True
                    parser.ParseFile(archive.open(name))
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, expat.ExpatError, ValueError, LookupError, RuntimeError, EOFError) as error:
        raise InputError(f"{path}: not a readable workbook: {error}") from None


class _Sheets:
    """Adds up what the sheets of an .xlsx or .ods hold. Empty cells count only where a full one lies beyond them."""

    def __init__(self, path: PathLike, limit: int) -> None:
        self.path, self.limit = path, limit
        self.strings: list[int] = []  # the lengths of the shared ones
        self.total = self.row = self.column = self.width = self.height = self.length = 0
        self.rows = self.columns = 1  # how often this row and this cell are repeated
        self.shared, self.last_text = False, ""

    def start(self, tag: str, attributes: dict[str, str]) -> None:
        tag, said = tag.rpartition(":")[2], {name.rpartition(":")[2]: value for name, value in attributes.items()}
        if tag in ("table", "sheetData"):
            self.total, self.row, self.width, self.height = self.total + self.width * self.height, 0, 0, 0
        elif tag in ("table-row", "row"):
            self.row, self.column = int(said.get("r", self.row + 1)) - 1, 0
            self.rows = abs(int(said.get("number-rows-repeated", 1)))
        elif tag in ("table-cell", "covered-table-cell", "c", "si"):
            self.columns, self.shared = abs(int(said.get("number-columns-repeated", 1))), said.get("t") == "s"
            self.length = sum(len(value) + 1 for name, value in said.items() if "value" in name)
            if letters := said.get("r", "").rstrip("0123456789"):
                self.row = int(said["r"][len(letters) :]) - 1
                self.column = sum((int(letter, 36) - 9) * 26**place for place, letter in enumerate(letters[:-9:-1])) - 1
        elif tag == "s":  # a run of spaces
            self.length += abs(int(said.get("c", 1)))

    def text(self, text: str) -> None:
        self.length, self.last_text = self.length + len(text), text

    def end(self, tag: str) -> None:
        if (tag := tag.rpartition(":")[2]) == "si":
            self.strings.append(self.length)
        elif tag in ("table-row", "row"):
            self.row += self.rows
        elif tag == "v" and self.shared:
            self.length += self.strings[int(self.last_text)]
        elif tag in ("table-cell", "covered-table-cell", "c"):
            self.column += self.columns
            if self.length:
                self.width, self.height = max(self.width, self.column), max(self.height, self.row + self.rows)
                self.total += self.length * self.rows * self.columns
            if self.total + self.width * self.height > self.limit:
                raise InputError(
                    f"{self.path}: expands past its limit of {self.limit:,} cells and characters; save it as CSV"
                )
