"""Runs workers under deadlines, finds which driver or call is at fault, and assembles the Report."""
