"""The trials of `stress.py`, each a module with a function `run`."""
