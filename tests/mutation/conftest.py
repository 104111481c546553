collect_ignore_glob = ["*.py"]  # --doctest-modules would import them, and they need Cosmic Ray
