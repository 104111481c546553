"""Run the suite on every planted fault and on the correct controls. Exit 1 unless all is as due."""

import argparse
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.faults.catalogue import CONTROLS
from tests.faults.judge import first_failure
from tests.faults.planting import FAULTS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all")
    parser.add_argument("--output", type=Path, help="write the score here, for --faults")
    options = parser.parse_args()
    names, rows, controls_passed = options.names or [*CONTROLS, *FAULTS], [], True

    # One process for each, forked from one that has imported the libraries.
    context = multiprocessing.get_context("forkserver")
    libraries = "hypothesis pandas polars pytest sklearn.calibration tests.faults.judge"
    context.set_forkserver_preload(libraries.split())
    with ProcessPoolExecutor(mp_context=context, max_tasks_per_child=1) as pool:
        for name, failure in zip(names, pool.map(first_failure, names), strict=True):
            seen = f"{failure['test']}: {failure['message'][:90]}" if failure else "passes"
            if name in CONTROLS:
                controls_passed &= not failure
                print(f"{name}: {seen}", flush=True)
                continue
            model, clause, kind, overrides = FAULTS[name]
            is_caught = failure and clause in failure["at_stake"] and failure["kind"] == kind
            print(f"{name}: {'caught' if is_caught else 'MISSED'} by {clause}: {seen}", flush=True)
            row = {"model": model, "description": overrides.__doc__, "clauses": [clause]}
            rows.append(row | {"test": failure["test"] if is_caught else ""})

    caught = sum(bool(row["test"]) for row in rows)
    print(f"{caught} of {len(rows)} planted faults caught; controls passed: {controls_passed}")
    if options.output:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        options.output.write_text(json.dumps({"control_passed": controls_passed, "faults": rows}))
    return int(caught < len(rows) or not controls_passed)


if __name__ == "__main__":
    sys.exit(main())
