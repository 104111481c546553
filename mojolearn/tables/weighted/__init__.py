"""What WeightedNB learns: a histogram for each column, and how far to believe each one."""
