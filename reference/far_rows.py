"""Gaussian scores for rows that lie very far from every class. Skip this on a first reading.

A sentinel such as -9999 in a constant column adds about 1e16 to each score. Float64 keeps 16
digits, so the sum no longer shows what the other features said. But Bayes' rule needs only the
differences between classes, and taken feature by feature, equal terms cancel exactly.
"""

import numpy as np

from reference.bayes import Array, log

FAR = 1e6  # a score of this size is still right to nine decimal places


def scores_of_far_rows(X: Array, joint: Array, log_prior: Array, mean: Array, var: Array) -> Array:
    """Each class's score (N, C), less the log likelihood of the row's leading class."""
    joint = joint.copy()
    for _ in range(2):  # the rounded scores may have named the wrong leader
        leader = joint.argmax(axis=1)  # (N,)
        lead_z = (X - mean[leader]) / np.sqrt(var[leader])  # (N, D)
        for c in np.flatnonzero(log_prior > -np.inf):
            z = (X - mean[c]) / np.sqrt(var[c])  # (N, D)
            # Between curves of one width, x drops out of z - lead_z.
            without_x = (mean[leader] - mean[c]) / np.sqrt(var[c])
            difference = np.where(var[c] == var[leader], without_x, z - lead_z)
            squares = difference * (z + lead_z)  # z**2 - lead_z**2
            joint[:, c] = log_prior[c] - 0.5 * (log(var[c]) - log(var[leader]) + squares).sum(
                axis=1
            )
    return joint
