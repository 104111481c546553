"""The JSON lines of docs/adapters.md, for Python libraries whose interface is not scikit-learn's.

Behind a command only the numbers are judged. A wrapper class would have its own interface judged,
and the library would get the blame or the credit.
"""

import json
import sys
from collections.abc import Callable
from typing import Any

import numpy as np

from conformance.adapters.command import PROTOCOL, plain
from conformance.adapters.driver import Request, describe

Reply = dict[str, Any]


def serve(answer: Callable[[Request], Reply], **greeting: Any) -> None:
    print(json.dumps({"protocol": PROTOCOL, "precision": "float64", **greeting}), flush=True)
    for line in sys.stdin:
        request = json.loads(line)
        try:
            is_scalar = np.ndim(request["parameters"].get("alpha", 1)) == 0
            reply = (
                plain(answer(request)) if is_scalar else {"unsupported": "one alpha per feature"}
            )
        except Exception as error:
            reply = {"error": describe(error)}
        print(json.dumps({"id": request["id"]} | reply), flush=True)
