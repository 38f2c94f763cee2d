"""Loads drivers, asks for properties and makes contexts. It imports neither pyopencl nor numpy."""
