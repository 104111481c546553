"""Kernels that turn tiles into scores, and scores into labels, probabilities or logs."""
