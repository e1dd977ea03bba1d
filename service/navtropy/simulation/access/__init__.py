"""Every request that browsers and robots make of a simulated shop, with the truth about each."""
