"""Seeded inputs. Labels are uniformly random unless the data has classes of its own."""

import ast
import sysconfig
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.datasets import load_digits, load_sample_images
from sklearn.feature_extraction.image import extract_patches_2d
from sklearn.feature_extraction.text import CountVectorizer

Data = tuple[Any, Any]


def _labelled(X: Any, n_classes: int) -> Data:
    return X, np.random.default_rng(1).integers(n_classes, size=X.shape[0])


def _uniform(*shape: int) -> Any:
    return np.random.default_rng(0).random(shape, dtype=np.float32)


def ones(rows: int, features: int, classes: int, share: float = 0.2) -> Data:
    return _labelled((_uniform(rows, features) < share).astype(np.float32), classes)


def overlapping(rows: int, features: int, classes: int) -> Data:
    """Each feature is on with probability 0.45 or 0.55, by class."""
    X, y = _labelled(_uniform(rows, features), classes)
    chances = np.random.default_rng(2).choice(
        np.array([0.45, 0.55], np.float32), (classes, features)
    )
    return (X < chances[y]).astype(np.float32), y


def counts(rows: int, features: int, classes: int, mean: float = 0.5) -> Data:
    return _labelled(np.random.default_rng(0).poisson(mean, (rows, features)), classes)


def small_counts(rows: int, features: int, classes: int) -> Data:
    """Float32 counts from 1 to 8, so no zeros."""
    X = np.random.default_rng(0).integers(1, 9, (rows, features)).astype(np.float32)
    return _labelled(X, classes)


def normal(rows: int, features: int, classes: int) -> Data:
    X = np.random.default_rng(0).standard_normal((rows, features), dtype=np.float32)
    return _labelled(X, classes)


def codes(rows: int, features: int, classes: int, n_codes: int = 12) -> Data:
    return _labelled(np.random.default_rng(0).integers(n_codes, size=(rows, features)), classes)


def words(rows: int, vocabulary: int, classes: int, length: int = 112) -> Data:
    """Rows of Zipf-distributed words. 112 draws give about 90 distinct ones among 100,000."""
    rng = np.random.default_rng(0)
    shares = np.cumsum(1 / np.arange(1, vocabulary + 1))
    ranks = shares.searchsorted(rng.random(rows * length) * shares[-1])
    columns = rng.permutation(vocabulary).astype(np.int32)[ranks]
    starts = np.arange(0, len(columns) + 1, length, dtype=np.int32)
    X = sparse.csr_array((np.ones(len(columns)), columns, starts), shape=(rows, vocabulary))
    X.sum_duplicates()
    return _labelled(X.copy(), classes)


def docstrings() -> Data:
    """Real text: the docstrings of ten standard-library packages, as CountVectorizer gives them."""
    texts, packages = [], []
    names = "asyncio concurrent email http importlib logging multiprocessing unittest urllib xml"
    for package in names.split():
        for path in sorted(Path(sysconfig.get_path("stdlib"), package).rglob("*.py")):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node):
                    texts.append(ast.get_docstring(node))
                    packages.append(package)
    return CountVectorizer().fit_transform(texts * 20), np.array(packages * 20)


def digits(copies: int = 1) -> Data:
    X, y = load_digits(return_X_y=True)
    return np.tile(X, (copies, 1)), np.tile(y, copies)


def photographs(rows: int) -> Data:
    """Real 8-bit images: 16 x 16 colour patches of scikit-learn's two photographs."""
    patches = [
        extract_patches_2d(image, (16, 16), max_patches=rows // 2, random_state=0)
        for image in load_sample_images().images
    ]
    return np.concatenate(patches).reshape(rows, -1), np.arange(rows) // (rows // 2)
