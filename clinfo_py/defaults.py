"""Defaults and choices that the command line and the Python functions share."""

TIMEOUT = 20
DEADLINE = 50
STRESS_TIME = 60
TOLERANCE = "10%"
DEVICE_TYPES = ("cpu", "gpu", "accelerator", "custom", "default", "all")
