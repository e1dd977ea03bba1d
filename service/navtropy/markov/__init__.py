"""The mathematics, as pure functions of counts."""
