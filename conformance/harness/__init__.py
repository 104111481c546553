"""The machinery behind the tests: cases -> results -> measurements -> one JSON result."""
