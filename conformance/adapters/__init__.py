"""Run one case and return what was observed: in this process, in a child, or by a command."""
