"""Training on several cores: each process reads its own examples, and all update the same weights without locks.

This is Hogwild (Niu et al., 2011). Much of a step is Python, which more threads in one process would not share.
"""

import multiprocessing
import time
from collections import Counter
from collections.abc import Generator, Iterator, Sequence

import torch

from orchestai.planning.general.labels import Labels
from orchestai.planning.general.train import Trainer


def updates(
    trainer: Trainer, groups: Sequence[Iterator[list[Labels]]], read: int, tokens: int
) -> Generator[Counter[str]]:
    """Each update's totals, from `read` tokens on, of a run of `tokens`. There is a process for each of `groups`.

    This process is the first. The others are forked, so they need a CPU, and a run with any cannot be repeated exactly.
    """
    fork = multiprocessing.get_context("fork")
    count, results = fork.Value("q", read), fork.SimpleQueue()

    def update(own: Iterator[list[Labels]]) -> Counter[str]:
        began = time.process_time()
        totals = trainer.step(next(own), count.value / tokens)
        with count.get_lock():
            count.value += totals["tokens"]
        return Counter({**totals, "seconds": time.process_time() - began})

    def work(own: Iterator[list[Labels]]) -> None:
        while count.value < tokens:
            results.put(update(own))

    others = [fork.Process(target=work, args=(own,), daemon=True) for own in groups[1:]]
    threads = torch.get_num_threads()
    if others:
        torch.set_num_threads(1)
        trainer.network.share_memory()
    for process in others:
        process.start()
    try:
        while True:
            if any(process.exitcode for process in others):
                raise RuntimeError("a process of the training has failed; run it again to resume")
            yield update(groups[0]) if results.empty() else results.get()
    finally:
        torch.set_num_threads(threads)
        for process in others:
            process.kill()
            process.join()
