"""Runs the benchmark and prints a line of JSON for each scenario and client."""

import argparse
import json
import random

from tests.benchmarks.harness import Plan, measure
from tests.benchmarks.own_scenarios import OWN
from tests.benchmarks.shared_scenarios import SHARED, launch
from tests.support.machine import LINKCODE

SCENARIOS = {scenario.__name__: scenario for scenario in (*SHARED, *OWN)}


def in_window(scenario):
    def play(site):
        with site.open() as run:
            scenario(run)

    return play


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"default: {' '.join(SCENARIOS)}")
    parser.add_argument("--toad", metavar="PATH", help="also measure this installed Toad")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--cap", type=float, default=120, help="seconds allowed for each run")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(SCENARIOS):
        parser.error(f"unknown scenario: {', '.join(sorted(unknown))}")

    plans = [Plan("linkcode", [LINKCODE], options.cap)]
    plans += [Plan("toad", [options.toad], options.cap)] if options.toad else []
    for plan in plans:
        measure(plan, in_window(launch), range(1))  # fills the bytecode and disk caches
    seeds = range(options.seed, options.seed + options.runs)
    for name in options.scenarios or SCENARIOS:
        scenario = SCENARIOS[name]
        for plan in plans if scenario in SHARED else plans[:1]:
            figures = measure(plan, in_window(scenario) if scenario in SHARED else scenario, seeds)
            print(json.dumps({"scenario": name, "client": plan.client, **figures}), flush=True)


main()
