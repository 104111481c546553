"""One file for each distribution that a column of MixedNB may follow."""
