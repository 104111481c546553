"""Expected against observed: measurements, the clauses that they hold, and deviations."""
