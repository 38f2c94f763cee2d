"""Subtle faults of a compiler or runtime, each of which the self-test must catch.

`make miscompilations` runs the tests of this folder, which take too long for `make test`.
"""
