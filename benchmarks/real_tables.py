"""Public tables, from Debian's r-cran-mlbench, r-cran-kernlab and r-cran-modeldata.

R itself is not needed. Set R_LIBS if the packages lie elsewhere.
"""

import lzma
import os
import warnings
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import rdata

LIBRARY = Path(os.environ.get("R_LIBS", "/usr/lib/R/site-library"))
MOST_ROWS, SMALLEST_CLASS = 10_000, 6


class Source(NamedTuple):
    package: str
    name: str
    label: str
    not_features: tuple[str, ...] = ()


# WeightedNB's recipe was chosen on these.
USUAL = [
    Source("mlbench", "BreastCancer", "Class", ("Id",)),
    Source("mlbench", "DNA", "Class"),
    Source("mlbench", "Glass", "Type"),
    Source("mlbench", "HouseVotes84", "Class"),
    Source("mlbench", "Ionosphere", "Class"),
    Source("mlbench", "LetterRecognition", "lettr"),
    Source("mlbench", "PimaIndiansDiabetes2", "diabetes"),
    Source("mlbench", "Satellite", "classes"),
    Source("mlbench", "Shuttle", "Class"),
    Source("mlbench", "Sonar", "Class"),
    Source("mlbench", "Soybean", "Class"),
    Source("mlbench", "Vehicle", "Class"),
    Source("mlbench", "Vowel", "Class"),
    Source("mlbench", "Zoo", "type"),
    Source("kernlab", "musk", "Class"),
    Source("kernlab", "promotergene", "Class"),
    Source("kernlab", "spam", "type"),
    Source("kernlab", "ticdata", "CARAVAN"),
    Source("modeldata", "ad_data", "Class"),
    Source("modeldata", "attrition", "Attrition"),
    Source("modeldata", "cells", "class", ("case",)),
    Source("modeldata", "credit_data", "Status"),
    Source("modeldata", "hpc_data", "class"),
    Source("modeldata", "lending_club", "Class"),
    Source("modeldata", "mlc_churn", "churn"),
    Source("modeldata", "penguins", "species"),
    Source("modeldata", "stackoverflow", "Remote"),
    Source("modeldata", "wa_churn", "churn"),
]
# These served only to check it. Several labels are columns that the others barely predict.
OTHERS = [
    Source("mlbench", "BostonHousing", "chas"),
    Source("mlbench", "Servo", "Motor"),
    Source("kernlab", "income", "INCOME"),
    Source("modeldata", "ames", "House_Style"),
    Source("modeldata", "oils", "class"),
    Source("modeldata", "parabolic", "class"),
    Source("modeldata", "Sacramento", "type"),
    Source("modeldata", "scat", "Species"),
    Source("modeldata", "two_class_dat", "Class"),
]


def load(source: Source) -> tuple[pd.DataFrame, pd.Series]:
    with warnings.catch_warnings(action="ignore"):  # of R classes that rdata does not know
        frame = _read(LIBRARY / source.package / "data", source.name)
    X = frame.iloc[:MOST_ROWS].drop(columns=list(source.not_features)).rename(columns=str)
    y = X.pop(source.label).astype(str)
    is_kept = y.map(y.value_counts()) >= SMALLEST_CLASS
    return X[is_kept], y[is_kept]


def _read(folder: Path, name: str) -> Any:
    if not folder.is_dir():
        raise SystemExit(f"{folder} is missing: apt install r-cran-{folder.parent.name}.")
    if (file := folder / f"{name}.rda").exists():
        return rdata.read_rda(file)[name]
    # A package may keep all its tables in one file: each is five bytes, then raw LZMA2.
    start, size = rdata.read_rds(folder / "Rdata.rdx")["variables"][name]
    packed = (folder / "Rdata.rdb").read_bytes()[start + 5 : start + size]
    content = lzma.decompress(packed, lzma.FORMAT_RAW, filters=[{"id": lzma.FILTER_LZMA2}])
    return rdata.conversion.convert(rdata.parser.parse_data(content, extension=".rds"))
