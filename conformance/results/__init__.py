"""The JSON result: what goes into it, its failures by cause, and what is drawn from it."""
