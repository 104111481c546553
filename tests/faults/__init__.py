"""Planted faults: realistic wrong implementations that the conformance suite must catch.

``python -m tests.faults`` puts each one through the suite's ordinary tests and prints the score.
"""
