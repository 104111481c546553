"""Install and judge the implementations on the roster, and make the scoreboard from them."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from conformance import scoreboard
from conformance.peers.roster import PEERS, Command, Need, Peer, roster


def _succeeds(command: Command, quietly: bool = False) -> bool:
    try:
        return subprocess.run(command, capture_output=quietly).returncode == 0
    except OSError:
        return False


def _is_met(need: Need) -> bool:
    if _succeeds(need.check, quietly=True):
        return True
    return all(map(_succeeds, need.install)) and _succeeds(need.check, quietly=True)


def _result(home: Path, name: str) -> Path:
    return home / "results" / name / "agreement.json"


def _judge(name: str, peer: Peer, home: Path) -> str:
    """What went wrong, if anything. An earlier result does not outlive a run that wrote none."""
    result, deviations = _result(home, name), PEERS / f"{name}.toml"
    if missing := [need.what for need in peer.needs if not _is_met(need)]:
        return f"needs {'; and '.join(missing)}"
    result.unlink(missing_ok=True)
    options = [*peer.options, "--report-dir", result.parent]
    options += ["--deviations", deviations] if deviations.exists() else []
    # Not from a clone, whose own mojolearn would hide the published one.
    status = subprocess.call(
        [sys.executable, "-m", "conformance", *options],
        cwd=home,
        env={**os.environ, **peer.environment},
    )
    if not result.exists():
        return "could not be judged"
    return f"departs from its list of deviations: see {result.with_suffix('.html')}" * bool(status)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser("python -m conformance.peers", description=__doc__)
    add = parser.add_argument
    add("names", metavar="NAME", nargs="*", help="judge only these, and keep the others' results")
    add("--home", type=Path, default="reports/latest/peers", help="for installations and results")
    add("--output", type=Path, default="reports/latest/scoreboard.html", help="the page")
    chosen = parser.parse_args(arguments)
    home = chosen.home.resolve()
    peers = roster(home)
    if unknown := [name for name in chosen.names if name not in peers]:
        parser.error(f"{unknown[0]!r} is not on the roster; use {', '.join(peers)}.")

    home.mkdir(parents=True, exist_ok=True)
    problems = {}
    for name in chosen.names or peers:
        print(f"\nJudging {name}.", flush=True)
        problems[name] = _judge(name, peers[name], home)
    results = {name: path for name in peers if (path := _result(home, name)).exists()}
    if results:
        print("\nWrote {} and {}.".format(*scoreboard.write(results.values(), chosen.output)))
    if absent := [name for name in peers if name not in results]:
        print(f"Not on the page: {', '.join(absent)}.")
    for name, problem in problems.items():
        if problem:
            print(f"{name} {problem}.")
    return int(any(problems.values()))


if __name__ == "__main__":
    sys.exit(main())
