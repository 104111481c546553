"""Columns of raw text: words for both models, counts for MixedNB and measures for WeightedNB."""
