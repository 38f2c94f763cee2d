"""The load of `stress`, and the checking of all that it computes, stores and transfers."""
