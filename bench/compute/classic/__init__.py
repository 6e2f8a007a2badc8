"""The usual kinds of compute kernel. As a package, its cases.py has a name of its own."""
