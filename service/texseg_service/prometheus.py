"""The ledger's counters in Prometheus's format. They are kept in Redis, so any API process reports them all."""

from collections import defaultdict
from collections.abc import Iterator

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.registry import Collector

from texseg_workers.ledger.front import Status
from texseg_workers.records import LANES

_BUCKETS = 11  # the ledger's bucket k holds times up to 4^k ms


def exposition(status: Status) -> bytes:
    return generate_latest(_Snapshot(status))


class _Snapshot(Collector):
    def __init__(self, status: Status) -> None:
        self._status = status
        self._history: defaultdict[str, defaultdict[str, dict[str, float]]] = defaultdict(lambda: defaultdict(dict))
        for field, value in status.history.items():
            series, label, part = field.split()
            self._history[series][label][part] = float(value)

    def collect(self) -> Iterator[Metric]:
        yield GaugeMetricFamily("texseg_workers", "Warm worker hosts.", self._status.workers)
        yield GaugeMetricFamily("texseg_jobs_running", "Jobs that a worker holds.", self._status.running)
        depth = GaugeMetricFamily("texseg_queue_depth", "Jobs that wait for a worker.", labels=["lane"])
        for lane in LANES:
            depth.add_metric([lane], float(self._status.depth.get(lane, 0)))
        yield depth
        ended = CounterMetricFamily("texseg_jobs_ended", "Jobs by outcome.", labels=["algorithm", "status"])
        for algorithm, counts in self._history["ended"].items():
            for outcome, count in counts.items():
                ended.add_metric([algorithm, outcome], count)
        yield ended
        yield self._histogram("wait", "lane", "From acceptance until a worker takes a job.")
        yield self._histogram("run", "algorithm", "From then until the job ends.")

    def _histogram(self, series: str, label: str, description: str) -> Metric:
        histogram = HistogramMetricFamily(f"texseg_job_{series}_seconds", description, labels=[label])
        for value, parts in self._history[series].items():
            counts = {int(bucket): count for bucket, count in parts.items() if bucket != "sum"}
            within = [
                (str(4**k / 1000), sum(n for bucket, n in counts.items() if bucket <= k)) for k in range(_BUCKETS)
            ]
            histogram.add_metric([value], [*within, ("+Inf", sum(counts.values()))], parts["sum"])
        return histogram
