"""One script for each peer. Each runs in a process of its own, and imports only its peer."""
