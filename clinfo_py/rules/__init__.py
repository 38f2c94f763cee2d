"""Reports in, findings out. Nothing here does any input or output."""
