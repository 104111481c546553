"""Everything that a user passes in is checked here, before a kernel or a model sees it."""
