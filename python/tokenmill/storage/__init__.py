"""Object stores: the program that talks to them for the library."""
