"""Who is on the committed scoreboard: what each needs, how it is installed and how it is run."""

import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

from conformance.specification import SUITE

PEERS = SUITE / "peers"
Command = Sequence[str | Path]


class Need(NamedTuple):
    what: str
    check: Command  # succeeds if it is there
    install: Sequence[Command] = ()  # none for what only the user can install


class Peer(NamedTuple):
    options: Command  # for `python -m conformance`
    needs: Sequence[Need] = ()
    environment: Mapping[str, str] = MappingProxyType({})


def _module(module: str, name: str, precision: str) -> Command:
    return "--implementation", module, "--name", name, "--precision", precision


def _command(*words: str | Path) -> Command:
    return "--command", shlex.join(map(str, words))


def _adapter(module: str) -> Command:
    return _command(sys.executable, "-m", f"conformance.peers.{module}")


def _package(name: str) -> Need:
    what = f"the Python package {name}, which `tox -e scoreboard` installs"
    return Need(what, [sys.executable, "-c", f"import {name.replace('-', '_')}"])


def _environment(folder: Path, why: str, *pinned: str) -> Need:
    python, name = folder / "bin" / "python", pinned[0].partition("=")[0]
    return Need(
        f"{name} in an environment of its own, since {why}",
        [python, "-m", "pip", "show", name],
        [[sys.executable, "-m", "venv", folder], [python, "-m", "pip", "install", "-q", *pinned]],
    )


def _quickly_in(environment: Path) -> Command:
    return "--python", environment / "bin" / "python", "--quick"


def roster(home: Path) -> dict[str, Peer]:
    """By the name of each one's deviations file. What is installed for them goes into `home`."""
    published, conda, npm = home / "published", home / "conda", home / "npm"
    exporting, rscript = home / "skl2onnx", conda / "bin" / "Rscript"
    site = published / "lib" / "python{}.{}".format(*sys.version_info) / "site-packages"
    mojolearn_core = _environment(
        published, "its import name is ours", "mojolearn-core==0.8.62", "numpy"
    )
    skl2onnx = _environment(
        exporting,
        "it cannot be imported beside scikit-learn 1.10",
        *("skl2onnx==1.20.0", "scikit-learn==1.9.*", "onnxruntime", "pandas", "polars", "pyarrow"),
    )
    from_conda = "r-naivebayes=1.0.0", "r-jsonlite", "r-matrix"
    naivebayes = Need(
        "micromamba, to install R and naivebayes from conda-forge",
        [rscript, "-e", "library(naivebayes)"],
        [["micromamba", "create", "-qy", "-p", conda, "-c", "conda-forge", *from_conda]],
    )
    e1071 = Need(
        "Rscript with e1071 and jsonlite (on Debian, r-cran-e1071 and r-cran-jsonlite)",
        ["Rscript", "-e", "library(e1071); library(jsonlite)"],
    )
    ml_naivebayes = Need(
        "node and npm (on Debian, nodejs and npm)",
        ["node", npm / "node_modules" / "ml-naivebayes"],
        [["npm", "install", "--prefix", npm, "--no-audit", "--no-fund", "ml-naivebayes@4.0.0"]],
    )
    java = Need("java 17 or later (on Debian, default-jre-headless)", ["java", "-version"])
    jars = "/usr/share/java/weka.jar:/usr/share/java/gson.jar"
    weka = Need(
        "a JDK, Weka and Gson (on Debian, default-jdk-headless, weka and libgoogle-gson-java)",
        ["javap", "-cp", jars, "weka.core.Version", "com.google.gson.Gson"],
    )
    ours = _module("mojolearn", "mojolearn-nb", "float32")
    return {
        "mojolearn-nb": Peer([*ours, "--in-process", "--hashes", SUITE / "hashes.json", "--quick"]),
        "scikit-learn": Peer(
            [*_module("sklearn.naive_bayes", "scikit-learn", "float64"), "--quick"]
        ),
        "onnx": Peer(
            [
                *_module("conformance.peers.onnx", "ONNX Runtime", "float32"),
                *_quickly_in(exporting),
            ],
            [skl2onnx],
        ),
        "mojolearn-core": Peer(
            [*_module("mojolearn", "mojolearn-core", "float32"), *_quickly_in(published)],
            [mojolearn_core],
            {"LD_LIBRARY_PATH": str(site / "mojolearn" / ".libs")},
        ),
        "river": Peer([*_adapter("river"), "--quick"], [_package("river")]),
        "dask-ml": Peer([*_adapter("dask_ml"), "--quick"], [_package("dask-ml")]),
        "naivebayes": Peer([*_command(rscript, PEERS / "naivebayes.R"), "--quick"], [naivebayes]),
        "e1071": Peer([*_command("Rscript", PEERS / "e1071.R"), "--quick"], [e1071]),
        "ml-naivebayes": Peer(
            [*_command("node", PEERS / "ml-naivebayes.cjs"), "--quick"],
            [ml_naivebayes],
            {"NODE_PATH": str(npm / "node_modules")},
        ),
        "spark": Peer([*_adapter("spark"), "--quick", "-n", "0"], [_package("pyspark"), java]),
        "weka": Peer(
            [*_command("java", "-cp", jars, PEERS / "WekaAdapter.java"), "--quick"], [weka]
        ),
    }
