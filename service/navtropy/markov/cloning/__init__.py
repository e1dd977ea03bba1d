"""Chains that remember earlier pages, by cloning states (Levene and Loizou, section 7)."""
