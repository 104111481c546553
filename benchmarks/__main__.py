"""Time mojolearn beside its peers, checking each timed result, and print Markdown tables."""

import argparse
import re
import sys
from importlib import metadata
from pathlib import Path

from tabulate import tabulate

import mojolearn
from benchmarks import (
    chart,
    costs,
    features,
    live,
    onnx_peer,
    table_accuracy,
    tables,
    targets,
    timing,
    wide,
)
from conformance.results.formats import environment

PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
SECTIONS = {
    "targets": targets.measure,
    "live": live.measure,
    "memory": costs.memory,
    "vocabulary": costs.vocabulary,
    "startup": costs.startup,
    "features": features.features,
    "cluster": features.cluster,
    "wide": wide.measure,
    "table-accuracy": table_accuracy.accuracy,
    "table-speed": tables.speed,
    "table-costs": tables.costs,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("sections", nargs="*", help=f"of {', '.join(SECTIONS)}; by default all")
    parser.add_argument("-k", default="", help="only rows whose model and data match this regex")
    parser.add_argument("--write", action="store_true", help="put the tables in the manual")
    options = parser.parse_args()
    if set(options.sections) - set(SECTIONS) or (options.k and options.write):
        parser.error(f"choose sections of {', '.join(SECTIONS)}; --write takes whole sections")
    timing.start_fairly()
    runtime = metadata.version("onnxruntime") if onnx_peer.IS_AVAILABLE else "is not installed"
    facts = environment() | {"onnxruntime": runtime}
    machine = "; ".join(f"{name} {value}" for name, value in facts.items())
    show("machine", f"{mojolearn.num_threads()} threads. {machine}.", options.write)
    for section in options.sections or SECTIONS:
        rows = list(SECTIONS[section](lambda name: bool(re.search(options.k, name))))
        show(section, tabulate(rows, "keys", "github", disable_numparse=True), options.write)
        if options.write and section == "targets":
            chart.draw(rows, PAGE.with_suffix(".svg"))
    return 0


def show(section: str, text: str, write: bool) -> None:
    print(f"## {section}\n\n{text}\n", flush=True)
    if write:
        block = re.compile(f"(<!-- {section} -->\n).*?(<!-- end -->)", re.DOTALL)
        path = PAGE.with_name("tables.md") if section.startswith("table-") else PAGE
        page = block.sub(lambda old: f"{old[1]}\n{text}\n\n{old[2]}", path.read_text("utf-8"))
        path.write_text(page, "utf-8")


if __name__ == "__main__":
    sys.exit(main())
