"""Every fault, and the classes that each one gives."""

import types

import mojolearn
import reference
from conformance.models import MODELS
from tests.faults import batches, breakdowns, formulas, inputs, modes, state, tables, text  # noqa: F401
from tests.faults.planting import FAULTS, OnReference, Wrapped

# The two bases with nothing overridden, which the suite must pass.
CONTROLS = {"Control": Wrapped, "ReferenceControl": OnReference}


def planted(name, module):
    """The names that the module of this fault or control holds."""
    overrides = CONTROLS.get(name) or FAULTS[name].overrides
    base = reference if issubclass(overrides, OnReference) else mojolearn
    names = {"CONFORMANCE": {"precision": "float64" if base is reference else "float32"}}
    if base is mojolearn:
        functions = "merge numeric_mode set_num_threads set_numeric_mode using_numeric_mode"
        names |= {function: getattr(mojolearn, function) for function in functions.split()}
    for model in MODELS if name in CONTROLS else [FAULTS[name].model]:
        names[model] = types.new_class(model, (overrides, getattr(base, model)))
        names[model].__module__ = module
    return names | getattr(overrides, "module_names", {})
