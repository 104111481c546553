"""The conformance suite: ``pytest conformance`` or ``python -m conformance``.

`agreement` runs the same comparison on your own data.
"""

from conformance.startup import leave_the_users_folder, needing_the_extra

leave_the_users_folder()
with needing_the_extra():
    from conformance.matrix.cases import find_case
    from conformance.own_data import agreement
    from conformance.report import Report

__all__ = ["Report", "agreement", "find_case"]
