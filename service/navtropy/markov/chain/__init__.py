"""A first-order chain: its entropy, convergence, ranks, goals and trails (Levene and Loizou)."""
