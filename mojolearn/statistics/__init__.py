"""What a model remembers of its data, in float64.

`fit`, `partial_fit`, `merge` and Dask all come down to two operations on it: `add` a batch of
rows, and `absorb` other statistics.
"""
