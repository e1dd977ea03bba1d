"""The fundamental matrix, waiting times and the bounds of sections 2 and 3, for small chains."""

import math
from functools import cached_property

import numpy as np

from navtropy.arrays import Floats

MAX_PAGES = 300
"""Everything here is dense, and cubic in the number of pages."""


class Fundamental:
    """Of an irreducible matrix with stationary distribution π. Times are in clicks.

    A periodic chain has waiting times but no β, so its η and its bounds are None.
    """

    def __init__(self, transitions: Floats, stationary: Floats) -> None:
        self.transitions, self.stationary = transitions, stationary
        self.matrix = np.linalg.inv(np.eye(len(stationary)) - transitions + stationary)
        """Z."""

    @property
    def first_passage(self) -> Floats:
        """The mean time from page i to the first view of page j."""
        return np.asarray((np.diag(self.matrix) - self.matrix) / self.stationary)

    @property
    def recurrence(self) -> Floats:
        """Equation 5: the mean time between two uses of each link; infinite where there is none."""
        with np.errstate(divide="ignore"):
            return 1 / (self.stationary[:, None] * self.transitions)

    @property
    def waiting(self) -> Floats:
        """Equation 6: a bound on the mean wait for each link's first use."""
        return np.asarray(self.first_passage.max(axis=0) + self.recurrence)

    @cached_property
    def beta(self) -> int | None:
        """The index of primitivity: the least power of P that has no zero."""
        size = len(self.stationary)
        squares = [np.sign(self.transitions)]
        while not squares[-1].all():
            if 2 ** (len(squares) - 1) > (size - 1) ** 2:  # Past Wielandt's bound.
                return None
            squares.append(np.sign(squares[-1] @ squares[-1]))
        # Once a power is positive so are all later ones: find the last that is not, bit by bit.
        power, pattern = 0, np.eye(size)
        for bit, square in reversed(list(enumerate(squares))):
            if not (longer := np.sign(pattern @ square)).all():
                power, pattern = power + 2**bit, longer
        return power + 1

    @cached_property
    def eta(self) -> float | None:
        """One over the least entry of P^β. None too if it is so large that the bounds overflow."""
        if self.beta is None:
            return None
        least = float(np.linalg.matrix_power(self.transitions, self.beta).min())
        return 1 / least if least > 1e-60 else None

    @property
    def visit_bound(self) -> float | None:
        """Bound 8, on |z(j, j) − z(i, j)|."""
        return 2 * (self.beta + self.eta) if self.beta and self.eta else None

    @property
    def tour_bound(self) -> float | None:
        """Bound 9, on the mean wait for a tour of all pages."""
        if not (self.eta and self.visit_bound):
            return None
        return (len(self.stationary) + 1) * self.eta * self.visit_bound

    def deviation_clicks(self, epsilon: float, risk: float) -> float | None:
        """Bound 11, with t moved into the numerator, for the link that needs the most.

        After this many clicks its frequency is off by `epsilon` with at most the chance `risk`.
        """
        if not (self.eta and self.visit_bound):
            return None
        difference = 2 + float(self.transitions.max()) * self.eta * self.visit_bound
        return 2 * difference**2 * math.log(2 / risk) / epsilon**2
