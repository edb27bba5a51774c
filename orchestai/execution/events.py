"""Delivering a run's events. Each listener gets them in order, on a thread that the run does not depend on."""

import logging
import threading
from collections import deque
from collections.abc import Iterable
from dataclasses import replace
from time import monotonic

from orchestai.core.events import Event, Listener, StepEnded
from orchestai.core.values import copied
from orchestai.execution import threads

logger = logging.getLogger(__name__)


class Stream:
    def __init__(self, listeners: Iterable[Listener] = ()) -> None:
        self.feeds = [Feed(listener) for listener in listeners]

    def emit(self, event: Event) -> None:
        for feed in self.feeds:
            feed.put(event)

    def flush(self, seconds: float) -> None:
        """Wait until the listeners have caught up, or for this long. Those that are behind go on afterwards."""
        until = monotonic() + min(seconds, threading.TIMEOUT_MAX / 2)
        for feed in self.feeds:
            feed.wait(until - monotonic())


class Feed:
    """One listener's queue. An event stays at its head while it is being delivered."""

    def __init__(self, listener: Listener) -> None:
        self._listener, self._queue, self._changed = listener, deque[Event](), threading.Condition()

    def put(self, event: Event) -> None:
        with self._changed:
            self._queue.append(event)
            if len(self._queue) == 1:
                threads.submit(self._deliver)

    def wait(self, seconds: float) -> None:
        with self._changed:
            self._changed.wait_for(lambda: not self._queue, seconds)

    def _deliver(self) -> None:
        while True:
            event = self._queue[0]
            try:
                if isinstance(event, StepEnded):  # a later step may have yet to read the output
                    event = replace(event, result=replace(event.result, output=copied(event.result.output)))
                self._listener(event)
            except BaseException as error:
                logger.warning("run %s goes on, but a listener failed: %r", event.run_id, error)
            with self._changed:
                self._queue.popleft()
                if not self._queue:
                    return self._changed.notify_all()
