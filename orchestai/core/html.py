"""Small tables for notebooks to show."""

from collections.abc import Mapping, Sequence
from html import escape
from typing import Any

MAX_ROWS = 200


def html_table(caption: str, rows: Sequence[Mapping[str, Any]]) -> str:
    def line(tag: str, values: Any) -> str:
        texts = (
            "" if value is None else f"{value:.4g}" if isinstance(value, float) else str(value) for value in values
        )
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    lines = [line("th", rows[0] if rows else ()), *(line("td", row.values()) for row in rows[:MAX_ROWS])]
    rest = f" (the first {MAX_ROWS} rows of {len(rows)})" * (len(rows) > MAX_ROWS)
    return f"<table><caption>{escape(caption)}{rest}</caption>{''.join(lines)}</table>"
