"""The Wine leg: a Windows machine for the tests, the choice of tests that run on it, and its own."""
