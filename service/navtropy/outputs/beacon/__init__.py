"""The browser script, and the public endpoint to which it reports."""
