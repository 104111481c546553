"""Planted faults: realistic wrong implementations that the conformance suite must catch.

``python -m tests.faults`` puts each one through the tests of the clause that it names, and prints
the score. To see one's report:

    PLANTED_FAULT=AbsentDropped python -m conformance --implementation tests.faults.module
"""
