"""The worker process: the only code that loads a driver, NVML, pyopencl or numpy."""
