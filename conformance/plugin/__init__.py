"""The pytest plugin: options, which tests run, how each is run, and what is written after."""
