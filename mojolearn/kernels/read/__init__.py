"""Kernels that check X where it lies, and turn its rows into tiles."""
