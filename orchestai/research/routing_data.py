"""Outcomes to try a router on."""

from random import Random
from typing import Any


def made_up(queries: int = 300, seed: int = 0) -> list[dict[str, Any]]:
    """A simulation, for trying things out: `small` is right only on easy queries, and `slow` is good but takes long."""
    random, rows = Random(seed), []
    for number in range(queries):
        hard, size = random.random() < 0.4, random.randint(1, 6)
        query = f"{'Prove' if hard else 'Spell'} item {number}." + " Take care over it." * size
        for worker, chances, usd, ms in [
            ("small", (0.95, 0.3), 1e-4, 300),
            ("slow", (0.95, 0.8), 2e-4, 2000),
            ("large", (0.95, 0.95), 2e-3, 700),
        ]:
            right, scale = random.random() < chances[hard], (2 + size) / 5 * random.uniform(0.9, 1.1)
            outcome = {"score": float(right), "flagged": not right and random.random() < 0.5}
            rows.append({"query": query, "worker": worker, "cost_usd": usd * scale, "latency_ms": ms * scale} | outcome)
    return rows
