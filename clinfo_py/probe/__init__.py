"""Starts workers, enforces deadlines, isolates culprits and assembles the Report."""
