"""What can be asked of a platform or device, and what the answers mean. No I/O happens here."""
