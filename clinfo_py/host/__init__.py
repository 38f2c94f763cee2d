"""What the operating system knows. Nothing here loads a driver."""
