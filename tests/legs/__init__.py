"""Tests on other processors and drivers. A script of tools/legs/ sets each up and runs its file."""
