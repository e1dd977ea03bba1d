"""The mathematics applied to one site, with pages called by their names."""
