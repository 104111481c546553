"""X as users hold it -> columns of numbers, times and categories."""
