"""Other people's implementations: their adapters, their deviations, and how each is judged."""
