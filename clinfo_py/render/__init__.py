"""Reports in, text out. Nothing here does any input or output."""
