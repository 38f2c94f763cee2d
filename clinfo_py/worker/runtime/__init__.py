"""One device's queues, programs, buffers and test data, as pyopencl objects."""
