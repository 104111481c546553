"""The case matrix: its data, its cases, and the few that stand for the rest."""
