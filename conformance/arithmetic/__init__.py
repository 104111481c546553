"""What a right answer may be: error bounds, 80-digit arithmetic and ranking."""
