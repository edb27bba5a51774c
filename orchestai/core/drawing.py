"""Pictures of a plan: text for a terminal, and SVG for a notebook or a page."""

import json
from collections import defaultdict
from html import escape
from typing import Any

from orchestai.core.errors import one_line
from orchestai.core.step import Reference, Step, items, reference
from orchestai.core.values import jsonable

BOX_WIDTH, LINE, GAP_X, GAP_Y, MARGIN = 220, 17, 56, 18, 8
BOX_CHARACTERS = 31
TERMINAL_CHARACTERS = 60
MAX_PICTURED_STEPS = 200

Node = str | Reference  # a step's id, or an input


def text(steps: list[Step], caption: str) -> str:
    """A line for each step, each of which follows those it needs. The steps of one numbered stage can run together."""
    by_id, lines = {step.id: step for step in steps}, [caption] * bool(caption)
    for number, stage in enumerate(stages := _stages({step.id: list(step.needs) for step in steps}), 1):
        for step in (by_id[str(name)] for name in stage):
            mark = (f"{number}." if step.id == stage[0] else "").rjust(len(str(len(stages))) + 1)
            lines.append(f"{mark} {step.id} {step.tool}({', '.join(_arguments(step, TERMINAL_CHARACTERS))})")
    return "\n".join(map(one_line, lines + ["(no steps)"] * (not steps)))


def svg(steps: list[Step], caption: str) -> str:
    """Columns run left to right in the order of execution, so steps that can run together stand one above another."""
    if len(steps) > MAX_PICTURED_STEPS:
        steps, caption = (
            steps[:MAX_PICTURED_STEPS],
            f"{caption} (the first {MAX_PICTURED_STEPS} of {len(steps):,} steps)",
        )
    by_id: dict[Node, Step] = {step.id: step for step in steps}
    sources: dict[Node, list[Node]] = {}
    for each in steps:
        inputs = dict.fromkeys(ref for _, ref in each.references() if ref.kind == "$input")
        sources |= {ref: [] for ref in inputs} | {each.id: [*inputs, *each.needs]}
    bottoms: list[float] = []  # of each column
    caption = one_line(caption)
    top = MARGIN + (LINE + MARGIN) * bool(caption)
    boxes: dict[Any, tuple[float, float, float]] = {}  # left, top, height
    parts = [f'<text x="{MARGIN}" y="{MARGIN + 12}" fill="#444">{escape(caption)}</text>']
    for column, nodes in enumerate(_stages(sources)):
        x, y = MARGIN + column * (BOX_WIDTH + GAP_X), float(top)
        for node in sorted(nodes, key=lambda node: min((boxes[p][1] for p in sources[node]), default=0)):
            step = by_id.get(node)
            lines = [f"{step.id} {step.tool}", *_arguments(step, BOX_CHARACTERS)] if step else [node[1]]
            boxes[node] = x, y, (height := LINE * len(lines) + 12)
            fill, stroke = ("#e8f1fa", "#0072b2") if step else ("#f4f4f4", "#888")
            parts.append(
                f'<rect x="{x}" y="{y}" width="{BOX_WIDTH}" height="{height}" rx="6" fill="{fill}" stroke="{stroke}"/>'
            )
            for i, line in enumerate(map(one_line, lines)):
                weight = "bold" if step and not i else "normal"
                parts.append(
                    f'<text x="{x + 8}" y="{y + LINE * (i + 1) + 1}" font-weight="{weight}" fill="#111">'
                    f"<title>{escape(line)}</title>{escape(_short(line, BOX_CHARACTERS))}</text>"
                )
            y += height + GAP_Y
        bottoms.append(y - GAP_Y / 2)
    edges = []
    for source, target in ((source, node) for node in sources for source in sources[node]):
        (x0, y0, h0), (x1, y1, h1) = boxes[source], boxes[target]
        x0, y0, y1 = x0 + BOX_WIDTH, y0 + h0 / 2, y1 + h1 / 2
        # An edge that skips a column passes under the boxes in between.
        between = slice(int(x0 // (BOX_WIDTH + GAP_X)) + 1, int(x1 // (BOX_WIDTH + GAP_X)))
        below = max(bottoms[between], default=None)
        bend = GAP_X / 2
        path = f"M{x0},{y0}"
        if below is not None:
            path += f"C{x0 + bend},{y0} {x0 + bend},{below} {x0 + GAP_X},{below}H{x1 - GAP_X}"
            x0, y0 = x1 - GAP_X, below
        dashes = ' stroke-dasharray="4 3"' if source in by_id[target].after else ""
        path += f"C{x0 + bend},{y0} {x0 + bend},{y1} {x1 - 7},{y1}"
        edges.append(f'<path d="{path}" fill="none" stroke="#666"{dashes}/><path d="M{x1},{y1}l-8,-4v8z" fill="#666"/>')
    width = max([7 * len(caption), *(x + BOX_WIDTH for x, _, _ in boxes.values())]) + 2 * MARGIN
    bottom = max([top, *(y + h for _, y, h in boxes.values())]) + GAP_Y
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom}" viewBox="0 0 {width} {bottom}" '
        f'font-family="sans-serif" font-size="12" style="background:#fff;max-width:100%;height:auto" role="img">'
        f"{''.join(edges + parts)}</svg>"
    )


def _stages(sources: dict[Any, list[Any]]) -> list[list[Node]]:
    """The nodes, each of which is listed after its sources, by the length of the longest path that leads to them."""
    depths: dict[Node, int] = {}
    stages = defaultdict(list)
    for node, earlier in sources.items():
        depths[node] = max((depths[source] + 1 for source in earlier), default=0)
        stages[depths[node]].append(node)
    return list(stages.values())


def _arguments(step: Step, limit: int) -> list[str]:
    def show(item: Any) -> str:
        if ref := reference(item):
            return ".".join(filter(None, [ref.name, ref.field]))
        return _short(json.dumps(jsonable(item), ensure_ascii=False), limit)

    def whole(argument: Any) -> str:
        shown = ", ".join(map(show, items(argument)))
        return f"[{shown}]" if isinstance(argument, list) else shown

    after = [f"after {', '.join(step.after)}"] if step.after else []
    return [f"{name}={whole(argument)}" for name, argument in step.args.items()] + after


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"
