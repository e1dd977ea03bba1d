"""One package for each format after the first, which leads to it from the one before."""
