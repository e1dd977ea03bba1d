"""Compiled loops and the structures built for them. Only this package knows numba's insides."""
