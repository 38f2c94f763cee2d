"""Users' kernel files for `build`: reading them, preparing them for a driver, and reading compilers' logs."""
