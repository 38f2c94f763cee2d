"""Cases that show whether a driver computes correctly, and the code that runs them."""
