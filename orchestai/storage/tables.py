"""Reading tables as people save them: JSON Lines, JSON, CSV, Excel and Parquet."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from orchestai.core.errors import InputError
from orchestai.core.inputs import PathLike, decode
from orchestai.storage.files import parse_json, read_bytes

Row = tuple[int, dict[str, Any]]  # the line it starts on, and its cells by lower-case column name

MAX_TITLE_ROWS = 20


def read_table(path: PathLike, columns: Collection[str]) -> list[Row]:
    """The rows of a JSON Lines, JSON, CSV, Excel or Parquet file, each of which has at least `columns`.

    Column names match in any letter case. Empty rows, and a title above a header, are passed over.
    """
    rows = []
    for line, record in _records(path, columns):
        if not isinstance(record, dict):
            raise InputError(f"{path}, line {line}: expected an object with {', '.join(columns)}")
        row = {column_name(name): cell for name, cell in record.items()}
        if absent := [name for name in columns if name not in row]:
            raise InputError(f"{path}, line {line}: no {absent[0]!r} field")
        rows.append((line, row))
    return rows


def _records(path: PathLike, columns: Collection[str]) -> Iterable[tuple[int, Any]]:
    suffix, data = Path(path).suffix.lower(), read_bytes(path)
    if suffix in (".parquet", ".xlsx", ".xls", ".ods"):
        import polars as pl
        from python_calamine import CalamineError, CalamineWorkbook

        try:
            if suffix == ".parquet":
                return enumerate(pl.read_parquet(data).iter_rows(named=True), 1)
            sheet = CalamineWorkbook.from_filelike(io.BytesIO(data)).get_sheet_by_index(0)
        except (pl.exceptions.PolarsError, CalamineError) as error:
            raise InputError(f"{path}: not a readable {suffix} file: {error}") from None
        return _under_header(enumerate(sheet.to_python(skip_empty_area=False), 1), path, columns)
    text = decode(data, path)
    if suffix == ".json" and text.lstrip().startswith("["):
        return enumerate(parse_json(text, path), 1)
    if suffix in (".json", ".jsonl", ".ndjson") or text.lstrip().startswith("{"):
        return ((n, parse_json(line, path, n)) for n, line in enumerate(text.split("\n"), 1) if line.strip())
    return _under_header(_delimited(text, path, columns), path, columns)


def _delimited(text: str, path: PathLike, columns: Collection[str]) -> Iterator[tuple[int, list[str]]]:
    # Only the header is sniffed: the cells are free text, whose own commas mislead a sniffer.
    top = text.split("\n", MAX_TITLE_ROWS)[:MAX_TITLE_ROWS]
    header = next((line for line in top if set(columns) <= set(map(column_name, re.split(r'[,;\t|"]', line)))), "")
    delimiter = csv.Sniffer().sniff(header, ",;\t|").delimiter if re.search(r"[,;\t|]", header) else ","
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=delimiter != "\t")
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{path}, line {line}: not valid CSV ({error}); check its quotation marks") from None


def _under_header(grid: Iterable[tuple[int, list[Any]]], path: PathLike, columns: Collection[str]) -> Iterator[Row]:
    header: list[str] = []
    for line, cells in grid:
        filled = [i for i, cell in enumerate(cells) if str(cell).strip()]
        if set(columns) <= set(map(column_name, cells)):
            header = [column_name(cell) for cell in cells[: filled[-1] + 1]]
            if twice := [name for name in columns if header.count(name) > 1]:
                raise InputError(f"{path}, line {line}: two columns are named {twice[0]!r}")
        elif header and filled:
            if filled[-1] >= len(header):
                raise InputError(f"{path}, line {line}: more cells than columns; quote text that holds the separator")
            yield line, dict(zip(header, cells, strict=False))
    if not header:
        raise InputError(f"{path}: no header row with the columns {', '.join(columns)}")


def column_name(name: object) -> str:
    return re.sub(r"[\s-]+", "_", str(name).strip().lower())
