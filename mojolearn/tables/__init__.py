"""All that is about tables: `reading/` takes X apart; `mixed/` and `weighted/` learn from it."""
