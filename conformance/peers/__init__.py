"""Other people's implementations, as modules that `--implementation` can judge."""
