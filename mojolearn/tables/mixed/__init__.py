"""What MixedNB learns: sums that can be added to, and a textbook distribution for each column."""
