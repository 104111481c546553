"""Run the suite on every planted fault and on a correct control. Exit 1 unless all is as due."""

import argparse
import json
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from tests.faults.judge import first_failure
from tests.faults.planting import CONTROL, FAULTS


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.faults", description=__doc__)
    parser.add_argument("names", nargs="*", help="by default, all")
    parser.add_argument("--output", type=Path, help="write the score here, for --faults")
    options = parser.parse_args()
    names, rows, control_passed = options.names or [CONTROL, *FAULTS], [], None

    # One process for each, forked from one that has imported the libraries.
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["conformance", "hypothesis", "mojolearn", "pandas", "pytest"])
    with ProcessPoolExecutor(mp_context=context, max_tasks_per_child=1) as pool:
        for name, failure in zip(names, pool.map(first_failure, names), strict=True):
            outcome = f"{failure['test']}: {failure['message'][:90]}" if failure else "passes"
            print(f"{name}: {outcome}", flush=True)
            if name == CONTROL:
                control_passed = not failure
                continue
            model, overrides = FAULTS[name]
            rows.append(
                {"model": model, "description": overrides.__doc__}
                | {"test": failure["test"] if failure else ""}
                | {"clauses": failure["at_stake"] if failure else []}
            )

    caught = sum(bool(row["test"]) for row in rows)
    print(f"{caught} of {len(rows)} planted faults caught; control passed: {control_passed}")
    if options.output:
        options.output.parent.mkdir(parents=True, exist_ok=True)
        options.output.write_text(json.dumps({"control_passed": control_passed, "faults": rows}))
    return int(caught < len(rows) or control_passed is False)


if __name__ == "__main__":
    sys.exit(main())
