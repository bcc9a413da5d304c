"""Extraction on Ray: one actor for each CPU that the cluster has at the moment."""

from collections import defaultdict, deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any

import ray

from avsr.errors import AvsrError
from avsr_platform import metrics
from avsr_platform.batches import Batch, Outcome, build_shard, into_batches
from avsr_platform.cluster import cpus, fetch_result, lost_work
from avsr_platform.extractor import FrontEnd, Request
from avsr_platform.store import Store

STRIKES = 3
"""Workers that a clip must end, on nodes that live on, before it is blamed. Fewer could be bad luck."""
DEATHS_PER_CPU = 10
"""So many deaths with no batch finished between them mean that the workers cannot run at all."""
LOOK_SECONDS = 2.0
"""How often the cluster's size is looked at."""


class ExtractionActor:
    def __init__(self, store: Store, front_end: FrontEnd | None) -> None:
        self._store, self._front_end = store, front_end

    def build(self, batch: Batch) -> Outcome:
        return build_shard(self._store, self._front_end, batch, watched=True)

    def node(self) -> str:
        return str(ray.get_runtime_context().get_node_id())


@dataclass
class _Actor:
    handle: Any
    call: Any
    """The one under way."""
    node: str = ""
    """Empty until it has started."""
    batch: Batch = ()


def on_actors(store: Store, requests: Sequence[Request], front_end: FrontEnd | None) -> Generator[Outcome, None, None]:
    """Yield each batch's outcome as it comes. The actors are released when the generator ends or is closed."""
    pool = _Pool(store, requests, front_end)
    try:
        while pool.queue or any(actor.batch for actor in pool.actors):
            yield from pool.step()
    finally:
        for actor in list(pool.actors):
            pool.release(actor)


class _Pool:
    def __init__(self, store: Store, requests: Sequence[Request], front_end: FrontEnd | None) -> None:
        self.queue = deque(into_batches(requests, cpus()))
        self.actors: list[_Actor] = []
        self._arguments = (store, front_end)
        self._worker: Any = ray.remote(num_cpus=1)(ExtractionActor)
        self._strikes: dict[Request, list[str]] = defaultdict(list)
        self._deaths = 0

    def step(self) -> Generator[Outcome, None, None]:
        """Grow to the cluster's size, wait for one actor, and give it more work or let it go."""
        size = cpus()
        busy = sum(bool(actor.batch) for actor in self.actors)
        for _ in range(min(size, busy + len(self.queue)) - len(self.actors)):
            handle = self._worker.remote(*self._arguments)
            self.actors.append(_Actor(handle, handle.node.remote()))
        metrics.actors_working(busy)
        calls = {actor.call: actor for actor in self.actors}
        for call in ray.wait(list(calls), timeout=LOOK_SECONDS)[0]:
            actor = calls[call]
            try:
                answer = fetch_result(call)
            except lost_work() as error:
                self.release(actor)
                self._deaths += 1
                if self._deaths > DEATHS_PER_CPU * size:
                    raise AvsrError(f"the extraction workers keep dying. Ray says: {error}") from error
                yield from self._recover(actor)
                continue
            finished = actor.batch
            actor.node = actor.node or answer
            self._assign(actor)
            if finished:
                self._deaths = 0
                yield answer

    def release(self, actor: _Actor) -> None:
        ray.kill(actor.handle)
        self.actors.remove(actor)
        metrics.actors_working(sum(bool(actor.batch) for actor in self.actors))

    def _assign(self, actor: _Actor) -> None:
        if not self.queue:
            self.release(actor)
            return
        actor.batch = self.queue.popleft()
        actor.call = actor.handle.build.remote(actor.batch)

    def _recover(self, actor: _Actor) -> Generator[Outcome, None, None]:
        """Queue a dead actor's clips again. Each goes alone, until it has struck out."""
        living = {node["NodeID"] for node in ray.nodes() if node["Alive"]}
        for suspect in actor.batch:
            self._strikes[suspect].append(actor.node)
            if sum(node in living for node in self._strikes[suspect]) < STRIKES:
                self.queue.appendleft((suspect,))
            else:
                self._deaths = 0
                yield Outcome([], {suspect: f"{suspect.media} crashed or hung its worker {STRIKES} times"})
