"""The suite's power against bugs that nobody chose: ``tox -e mutation``.

Cosmic Ray makes every small change that it knows to the reference and to `textbook.py`, and a quick
run judges each. A mutant that survives needs a case that kills it, or a reason in `survivors.toml`.
"""
