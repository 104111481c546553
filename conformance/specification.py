"""The clauses of spec.md, and the profiles that a run can be held to."""

import re
from pathlib import Path
from typing import NamedTuple

SUITE = Path(__file__).resolve().parent

# The formulas on ordinary data; the documented interface; our additions too.
PROFILES = MATHS, DOCUMENTED, FULL = "maths", "documented", "full"


class Clause(NamedTuple):
    id: str
    origin: str  # "documented" or "added"
    text: str


_pattern = re.compile(r"^- \*\*([A-Z]+-\d+)\*\* \((documented|added)\) (.+)$", re.MULTILINE)
_text = (SUITE / "spec.md").read_text(encoding="utf-8")
CLAUSES = {found[0]: Clause(*found) for found in _pattern.findall(_text)}
