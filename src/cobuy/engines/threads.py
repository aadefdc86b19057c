"""Runs kernels over ranges of rows on a pool of threads."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

from cobuy import progress
from cobuy.errors import whole_number

# Takes (start, stop), and returns where it stopped, which is past `start`, with its result.
type Worker[Result] = Callable[[int, int], tuple[int, Result]]

_TASK_SECONDS = 0.02
_FIRST_TASK_ROWS = 64
_MOST_THREADS = 256


def thread_count(threads: int | None) -> int:
    if threads is not None:
        return min(whole_number("threads", threads), _MOST_THREADS)
    return os.process_cpu_count() or 1


def for_each[Part, Result](
    work: Callable[[Part], Result], parts: list[Part], threads: int
) -> list[Result]:
    if threads == 1 or len(parts) <= 1:
        return [work(part) for part in parts]
    with ThreadPoolExecutor(threads, "cobuy") as pool:
        return list(pool.map(work, parts))


@dataclass
class _Range[Result]:
    start: int
    stop: int
    task: Future[tuple[int, Result, float]] | None = None


def in_order[Result](
    new_worker: Callable[[], Worker[Result]],
    rows: int,
    threads: int,
    task: str,
    largest: int | None = None,
) -> Iterator[tuple[Result, float]]:
    """Yield the results of consecutive ranges that cover all rows, each with the share done.

    Each thread makes one worker, which owns its scratch space. Only a few ranges run ahead of
    the consumer, and a worker may stop early when its output is full, so memory stays bounded.
    """
    local = threading.local()

    def run(start: int, stop: int) -> tuple[int, Result, float]:
        if not hasattr(local, "worker"):
            local.worker = new_worker()
        began = time.perf_counter()
        reached, result = local.worker(start, stop)
        return reached, result, time.perf_counter() - began

    queue: list[_Range[Result]] = [_Range(0, rows)] if rows else []
    size, report = _FIRST_TASK_ROWS, progress.reporter(task, rows)
    pool = ThreadPoolExecutor(threads, "cobuy")
    try:
        while queue:
            for place in range(2 * threads + 1):
                if place < len(queue) and (todo := queue[place]).task is None:
                    # Ranges shrink towards the end, so that the threads finish together.
                    share = max((rows - todo.start) // (2 * threads), rows // (32 * threads), 16)
                    cut = todo.start + min(size, share, largest or rows)
                    if cut < todo.stop:
                        queue.insert(place + 1, _Range(cut, todo.stop))
                        todo.stop = cut
                    todo.task = pool.submit(run, todo.start, todo.stop)
            first = queue.pop(0)
            assert first.task is not None
            reached, result, seconds = first.task.result()
            done = reached - first.start
            size = max(1, int(done * min(32, _TASK_SECONDS / max(seconds, 1e-9))))
            if reached < first.stop:
                queue.insert(0, _Range(reached, first.stop))
                size = min(size, max(1, done // 2))
            report(reached)
            yield result, reached / rows
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
