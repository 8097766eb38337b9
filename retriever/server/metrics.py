"""Prometheus metrics. Their labels come from fixed sets, never from a request."""

import os
from functools import cache

from prometheus_client import REGISTRY, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

from retriever.server.settings import SHARED_METRICS

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)

_REQUESTS = Counter("retriever_requests", "Requests answered.", ["route", "status"])
_DURATION = Histogram("retriever_request_seconds", "From arrival to answer.", ["route"], buckets=_SECONDS)
BATCH_SIZE = Histogram("retriever_batch_size", "Queries answered together.", buckets=(1, 2, 4, 8, 16, 32))
QUEUE_SECONDS = Histogram("retriever_queue_seconds", "The longest wait in each batch.", buckets=_SECONDS)
REPLIES = Gauge("retriever_replies", "Replies in the index.", multiprocess_mode="mostrecent")
STALE = Gauge(
    "retriever_index_stale", "1 if the index's latest state can't be loaded.", multiprocess_mode="mostrecent"
)


def count_request(route: str, status: int, seconds: float) -> None:
    counter, duration = _series(route, status)
    counter.inc()
    duration.observe(seconds)


@cache
def _series(route: str, status: int) -> tuple[Counter, Histogram]:
    return _REQUESTS.labels(route, status), _DURATION.labels(route)


def exposition() -> bytes:
    """Of all the workers."""
    if SHARED_METRICS not in os.environ:
        return generate_latest(REGISTRY)
    registry = CollectorRegistry()
    MultiProcessCollector(registry)  # type: ignore[no-untyped-call]
    return generate_latest(registry)
