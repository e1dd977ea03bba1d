"""One file a command, so that each imports only the libraries that it needs."""
