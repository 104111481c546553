"""One descriptor a model. A file here that defines a `Model` with a name adds it to the suite."""

import importlib
import pkgutil

from conformance.models.descriptor import Model

for _file in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_file.name}")

MODELS = dict(sorted(Model.described.items()))


def having(*traits: str) -> tuple[str, ...]:
    """The names of the models with all these traits. `Model.traits` lists them."""
    return tuple(name for name, model in MODELS.items() if model.traits.issuperset(traits))


def lacking(*traits: str) -> tuple[str, ...]:
    """The names of the models with none of these traits."""
    return tuple(name for name, model in MODELS.items() if model.traits.isdisjoint(traits))
