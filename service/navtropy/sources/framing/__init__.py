"""Records that are not one to a line, put on a line each."""
