"""The engine's cost for each of 10,000 empty units on two actors, against bare Ray calls.

Usage: python benchmarks/engine_overhead.py [--address HOST:PORT]. Without an address it starts a private cluster.
"""

import argparse
import tempfile
import time

import numpy as np
import psutil

import causalbench as cb
from causalbench.engine.cluster import joined_cluster, private_cluster
from causalbench.engine.placement import Placement
from causalbench.engine.run import Run
from causalbench.registry.jobs import Request

UNITS_A_JOB = 100


class EmptyUnits(cb.SeriesMethod):
    def split(self, series, stages, context):
        return [] if stages else [cb.Unit()] * UNITS_A_JOB

    def work(self, series, unit, context):
        return {"nothing": 0}

    def combine(self, series, stages, context):
        return cb.Graph(np.zeros((series.n_variables,) * 2))


def bare_call_seconds(calls):
    import ray

    @ray.remote
    class Idle:
        def call(self):
            pass

    actor = Idle.remote()
    ray.get(actor.call.remote())
    start = time.perf_counter()
    for _ in range(calls):
        ray.get(actor.call.remote())
    return (time.perf_counter() - start) / calls


def engine_samples(jobs):
    """(jobs ended, wall time, driver's CPU time, driver's memory) as each ends. The first waits for the actors."""
    samples = []

    def sample(progress):
        if progress.ended >= len(samples) + 1:
            memory = psutil.Process().memory_info().rss
            samples.append((progress.ended, time.perf_counter(), time.process_time(), memory))

    request = Request(datasets=["chain:steps=200"], methods=[EmptyUnits()], seeds=range(jobs + 1))
    with tempfile.TemporaryDirectory() as out:
        rows = Run(request, out, Placement(workers=2)).finish(sample)
    assert all(row.status == "ok" for row in rows)
    return np.array(samples)


def main(address, tiny):
    jobs = 2 if tiny else 100
    with joined_cluster(address) if address else private_cluster(cpus=2, gpus=0):
        bare = bare_call_seconds(20 * jobs)
        samples = engine_samples(jobs)
    ended, wall, driver, _ = samples[-1] - samples[0]
    wall, driver = wall / (ended * UNITS_A_JOB), driver / (ended * UNITS_A_JOB)
    print(f"a unit: {wall * 1e3:.2f} ms, {wall / bare:.1f} times a bare actor call ({bare * 1e3:.2f} ms)")
    print(f"driver's CPU time a unit: {driver * 1e3:.2f} ms")
    memory = samples[[len(samples) // 10, len(samples) // 2, -1], 3] / 2**20
    print("driver's memory after 10%, 50%, 100%:", *(f"{one:.0f} MB" for one in memory))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--address")
    parser.add_argument("--tiny", action="store_true", help="only check that the script runs")
    main(**vars(parser.parse_args()))
