"""Reads what clinfo prints, as people paste it. `reading.py` is the way in."""
