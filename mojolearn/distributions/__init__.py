"""One file for each family of P(x | c): the values that it takes, its statistics, its formula.

Read `bernoulli.py` beside `reference/bernoulli.py`: the maths is the same.
"""
