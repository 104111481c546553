"""Compare the implementations in any JSON results, on one offline page and its Markdown twin."""

import argparse
from pathlib import Path

from conformance.scoreboard import write


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m conformance.scoreboard", description=__doc__)
    parser.add_argument(
        "results", metavar="RESULT.json", nargs="+", type=Path, help="a run's agreement.json"
    )
    parser.add_argument(
        "--output",
        metavar="PAGE.html",
        type=Path,
        default=Path("reports/latest/scoreboard.html"),
        help="the twin goes beside it; by default %(default)s",
    )
    chosen = parser.parse_args(arguments)
    try:
        print("Wrote {} and {}.".format(*write(chosen.results, chosen.output)))
    except (OSError, ValueError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
