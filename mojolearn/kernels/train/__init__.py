"""Kernels that add tiles to float64 statistics."""
