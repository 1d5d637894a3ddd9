"""How long does it take to find that a long history of concurrent clients is lawful?

Each workload is played on the bundled server, one request at a time. Every exchange is then stretched at both ends, so
that most clients overlap at any moment and the order has to be searched for.

python benchmarks/history.py [EXCHANGES]
"""

import math
import random
import sys
import time

from dynacheck.conformance.runner.client import definition_of
from dynacheck.reference.dialects import dialect_of
from dynacheck.reference.history import Exchange, Undecided, events_of, final_reads, judge_history
from dynacheck.reference.judge import judge
from dynacheck.reference.server import Service
from dynacheck.reference.tables import Contents, State
from dynacheck.strategies.names import Names
from dynacheck.strategies.workloads import CLIENTS, WORKLOADS

DIALECT = dialect_of("2012-08-10")
SECONDS = 3  # of CPU, beyond which something has become exponential


def started(scenario, names):
    service = Service()
    for symbol, table in scenario.tables.items():
        definition = definition_of(table, older=False, on_demand=False)
        service.handle(DIALECT.request("CreateTable", {"TableName": names[symbol], **definition}))
        for item in scenario.given.get(symbol, ()):
            service.handle(DIALECT.request("PutItem", {"TableName": names[symbol], "Item": item}))
    return service


def schedule(count, chance):
    """When each step takes effect, is sent and is answered. A client sends its next as soon as it has an answer."""
    free = [0.0] * CLIENTS
    for number in range(count):
        sent = free[number % CLIENTS] + 1e-6
        answered = free[number % CLIENTS] = sent + chance.uniform(0.5, 1.5)
        yield chance.uniform(sent, answered), number, sent, answered


def history(workload, count):
    scenario = workload.scenario(-(-count // CLIENTS))
    names = Names.of(scenario.tables)
    service, exchanges = started(scenario, names), []
    tables = service.store.tables
    start = State({name: Contents(table.definition, dict(table.items)) for name, table in tables.items()})
    for _, number, sent, answered in sorted(schedule(count, random.Random(0))):
        request = scenario.steps[number].request(DIALECT, names)
        verdict = judge(start, request, service.handle(request), DIALECT)
        exchanges.append(Exchange(number % CLIENTS + 1, sent, answered, verdict))
    return start, exchanges, {name: table.items for name, table in tables.items()}


def seconds_for(start, exchanges, found):
    began = time.process_time()
    events = events_of(exchanges, start)
    try:
        deviation = judge_history(start.item, [*events, *final_reads(start, found, events, len(exchanges))])
    except Undecided:
        return math.inf
    assert deviation is None, deviation
    return time.process_time() - began


if __name__ == "__main__":
    count, times = int(sys.argv[1]) if sys.argv[1:] else 1000, []
    for workload in WORKLOADS:
        times.append(seconds_for(*history(workload, count)))
        print(f"{times[-1]:5.2f} s  {workload.name}", flush=True)
    print(f"{count} exchanges from {CLIENTS} clients: at most {max(times):.2f} s")
    sys.exit(max(times) > SECONDS * count / 1000)
