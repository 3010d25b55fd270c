"""Runs the benchmark. Prints Markdown tables, and each result as JSON on standard error."""

import argparse
import compileall
import importlib
import json
import random
import sys
import traceback
from pathlib import Path

import linkcode_tui
from tests.benchmarks import report, shared_scenarios
from tests.benchmarks.harness import Plan, measure
from tests.benchmarks.terminal import now
from tests.support.machine import LINKCODE

SHARED = shared_scenarios.SCENARIOS


def find_scenarios():
    """Each `*_scenarios.py` lists its own. A scenario's docstring is its heading in the table."""
    files = sorted(Path(__file__).parent.glob("*_scenarios.py"))
    modules = [importlib.import_module(f"{__package__}.{file.stem}") for file in files]
    found = [*SHARED, *(scenario for module in modules for scenario in module.SCENARIOS)]
    return {scenario.__name__: scenario for scenario in found}


def in_window(scenario):
    def play(site):
        with site.open() as run:
            scenario(run)

    return play


def variants(scenario, plans):
    """By client if it is shared, and otherwise by size."""
    if scenario in SHARED:
        return {plan.client: (plan, in_window(scenario)) for plan in plans}
    if sizes := getattr(scenario, "sizes", None):
        return {
            label: (plans[0], lambda site, size=size: scenario(site, size))
            for label, size in sizes.items()
        }
    return {"": (plans[0], scenario)}


def main():
    scenarios = find_scenarios()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", help=f"default: {' '.join(scenarios)}")
    parser.add_argument("--toad", metavar="PATH", help="also measure this installed Toad")
    parser.add_argument("--runs", type=int, help="default: repeat only the short scenarios")
    parser.add_argument("--cap", type=float, default=40, help="seconds allowed for each wait")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    options = parser.parse_args()
    if unknown := set(options.scenarios) - set(scenarios):
        parser.error(f"unknown scenario: {', '.join(sorted(unknown))}")

    plans = [Plan("linkcode", [LINKCODE], options.cap)]
    plans += [Plan("toad", [options.toad], options.cap)] if options.toad else []
    compileall.compile_dir(Path(linkcode_tui.__file__).parent, quiet=1)  # as installing does
    for plan in plans:
        measure(plan, in_window(shared_scenarios.launch), 0, 1)  # fills the caches
    results, failed = {}, []
    try:
        for name in options.scenarios or scenarios:
            for variant, (plan, play) in variants(scenarios[name], plans).items():
                started = now()
                try:
                    figures = measure(plan, play, options.seed, options.runs)
                except Exception:  # the other scenarios are still worth their minutes
                    traceback.print_exc()
                    failed.append(f"{name} {variant}".strip())
                    continue
                results.setdefault(scenarios[name], {})[variant] = figures
                about = {"scenario": name, "of": variant, "took_s": round(now() - started)}
                print(json.dumps(about | figures), file=sys.stderr)
    finally:
        shared = {s.__name__: results.pop(s) for s in SHARED if s in results}
        print(
            *filter(None, [report.machine(), report.comparison(shared), report.wider(results)]),
            sep="\n\n",
        )
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}")


main()
