"""The keys of the JSON result, as types. docs/results.md says what each one means."""

from typing import NotRequired, TypedDict

type Counts = dict[str, int]  # of tests, by outcome; one that none had is left out


class Verdict(TypedDict):
    verdict: str
    failed: int
    deviating: int
    inconclusive: int
    passed: int
    unsupported: int


class Identity(TypedDict):
    name: str
    implementation: str
    mode: str | None
    version: str | None
    path: str | None
    precision: str
    conventions: dict[str, str | float]
    lacks: list[str]


class Described(Identity):
    """A subject before the run."""

    models: list[str]


class Subject(Identity, Verdict):
    profiles: dict[str, Verdict]
    models: dict[str, dict[str, Verdict]]  # by model and profile
    coverage: NotRequired[dict[str, tuple[int, int]]]  # since edition 2


class Named(TypedDict):
    subject: str
    test: str


class Stakes(TypedDict):
    at_stake: list[str]
    kinds: list[str]
    errors: dict[str, float]  # by clause
    profiles: list[str]


class Departure(Stakes):
    outcome: str
    kind: str
    stage: str
    clause: str
    deviation: str


class Entry(TypedDict):
    position: list[int]
    got: float | str  # text if it is not finite
    expected: float | str
    bound: float | str


class Failure(Named, Departure):
    model: str
    case: str
    quantity: str
    quantity_clause: str
    layout: str
    message: str
    output: str
    reproduction: str
    entry: Entry | None
    cause: int


class Totals(Stakes):
    subjects: dict[str, int]
    models: list[str]
    tests: int
    other_tests: int
    functions: list[str]
    variants: list[str]


class Cause(Departure, Totals):
    number: int
    implementation: str
    text: str
    conditions: list[str]
    axes: dict[str, list[str]]
    cases: int
    of: int
    example: Failure
    reason: str


class Figures(TypedDict):
    cases: int
    deviating: int
    inconclusive: int
    largest_error: float
    bound: float | None
    ulps: float | None
    ratio: float
    case: str
    excused_error: float | None
    same_labels: int
    labels: int


class ByQuantity(Figures):
    subject: str
    against: str
    model: str
    quantity: str


class ByAxis(Figures):
    subject: str
    axis: str
    value: str


class WorstCase(ByQuantity):
    reproduction: str


class ByClause(TypedDict):
    id: str
    origin: str
    text: str
    tests: dict[str, Counts]  # by subject
    profiles: dict[str, dict[str, Counts]]


class Listed(TypedDict):
    """An entry of a deviations file, and what it excused."""

    id: str
    profile: str
    quick: bool
    versions: str
    reason: str
    max_error: float | dict[str, float] | None
    clauses: list[str]
    cases: list[str]
    kinds: list[str]
    implementation: str
    tests: int
    stale: bool
    errors: dict[str, float]


class NewFailure(Named):
    clause: str
    cause: int


class Growth(Named):
    before: float
    now: float
    is_regression: bool
    clause: NotRequired[str]  # these two for a failure, and not for a quantity
    cause: NotRequired[int]


class Changes(TypedDict):
    created: str
    regressed: bool
    new: list[NewFailure]
    mended: list[Named]
    grown: list[Growth]
    lost: list[Named]


class Fault(TypedDict):
    model: str
    description: str
    clauses: list[str]
    test: str  # that caught it


class Faults(TypedDict):
    control_passed: bool
    faults: list[Fault]


class MutatedFile(TypedDict):
    file: str
    mutants: int
    survivors: int
    explained: bool


class Result(TypedDict):
    format: int
    edition: int
    title: str
    created: str
    failed: bool
    complete: bool
    profile: str
    quick: bool
    notes: list[str]
    environment: dict[str, str]
    subjects: list[Subject]
    causes: list[Cause]
    quantities: list[ByQuantity]
    axes: list[ByAxis]
    worst: list[WorstCase]
    clauses: list[ByClause]
    deviations: list[Listed]
    failures: list[Failure]
    faults: Faults | None
    mutants: list[MutatedFile] | None
    baseline: Changes | None
