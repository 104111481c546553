"""What a model remembers of its data, in float64. Statistics hold no parameter.

`fit`, `partial_fit`, `merge` and Dask all come down to two operations on them: `add` a batch of
rows, and `absorb` other statistics.
"""
