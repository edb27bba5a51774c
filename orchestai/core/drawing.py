"""Pictures of a plan: text for a terminal, and SVG for a notebook or a page."""

import json
from html import escape
from typing import Any

import networkx as nx

from orchestai.core.step import Step, items, reference

BOX_WIDTH, LINE, GAP_X, GAP_Y, MARGIN = 220, 17, 56, 18, 8
BOX_CHARACTERS = 31
TERMINAL_CHARACTERS = 60


def text(steps: list[Step], needs: nx.DiGraph, caption: str) -> str:
    graph = _graph(steps, needs)
    for step in steps:
        graph.nodes[step.id]["label"] = f"{step.id} {step.tool}({', '.join(_arguments(step, TERMINAL_CHARACTERS))})"
    for node, label in graph.nodes(data="label"):
        graph.nodes[node]["label"] = _printable(label)
    # networkx repeats a step's other sources after "╾". Its arguments have named them already.
    lines = [line.partition(" ╾ ")[0] for line in nx.generate_network_text(graph)] if steps else ["(no steps)"]
    return "\n".join([*filter(None, [caption]), *lines])


def svg(steps: list[Step], needs: nx.DiGraph, caption: str) -> str:
    """Columns run left to right in the order of execution, so steps that can run together stand one above another."""
    graph, by_id = _graph(steps, needs), {step.id: step for step in steps}
    caption = _printable(caption)
    top = MARGIN + (LINE + MARGIN) * bool(caption)
    boxes: dict[Any, tuple[float, float, float]] = {}  # left, top, height
    parts = [f'<text x="{MARGIN}" y="{MARGIN + 12}" fill="#444">{escape(caption)}</text>']
    for column, nodes in enumerate(nx.topological_generations(graph)):
        x, y = MARGIN + column * (BOX_WIDTH + GAP_X), float(top)
        for node in sorted(nodes, key=lambda node: min((boxes[p][1] for p in graph.pred[node]), default=0)):
            step = by_id.get(node)
            lines = (
                [f"{step.id} {step.tool}", *_arguments(step, BOX_CHARACTERS)] if step else [graph.nodes[node]["label"]]
            )
            boxes[node] = x, y, (height := LINE * len(lines) + 12)
            fill, stroke = ("#e8f1fa", "#0072b2") if step else ("#f4f4f4", "#888")
            parts.append(
                f'<rect x="{x}" y="{y}" width="{BOX_WIDTH}" height="{height}" rx="6" fill="{fill}" stroke="{stroke}"/>'
            )
            for i, line in enumerate(map(_printable, lines)):
                weight = "bold" if step and not i else "normal"
                parts.append(
                    f'<text x="{x + 8}" y="{y + LINE * (i + 1) + 1}" font-weight="{weight}" fill="#111">'
                    f"<title>{escape(line)}</title>{escape(_short(line, BOX_CHARACTERS))}</text>"
                )
            y += height + GAP_Y
    edges = []
    for source, target in graph.edges:
        (x0, y0, h0), (x1, y1, h1) = boxes[source], boxes[target]
        x0, y0, y1 = x0 + BOX_WIDTH, y0 + h0 / 2, y1 + h1 / 2
        # An edge that skips a column passes under the boxes in between.
        below = (
            max((y + h + GAP_Y / 2 for x, y, h in boxes.values() if x0 < x < x1), default=None)
            if x1 - x0 > GAP_X
            else None
        )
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


def _graph(steps: list[Step], needs: nx.DiGraph) -> nx.DiGraph:
    """The graph of which step needs which, with a node for each input."""
    graph = nx.DiGraph()
    for step in steps:
        for _, ref in step.references():
            if ref.kind == "$input":
                graph.add_node(ref, label=ref.name)
                graph.add_edge(ref, step.id)
    graph.update(needs)
    return graph


def _arguments(step: Step, limit: int) -> list[str]:
    def show(item: Any) -> str:
        if ref := reference(item):
            return ".".join(filter(None, [ref.name, ref.field]))
        return _short(json.dumps(item, ensure_ascii=False, default=str), limit)

    def whole(argument: Any) -> str:
        shown = ", ".join(map(show, items(argument)))
        return f"[{shown}]" if isinstance(argument, list) else shown

    after = [f"after {', '.join(step.after)}"] if step.after else []
    return [f"{name}={whole(argument)}" for name, argument in step.args.items()] + after


def _short(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)
