"""The numbers that the server and its owner share. Unlike the server, this imports anywhere."""

THREADS = 64
OPEN_FILES = 64
SCRATCH_ENTRIES = 1024
GIVEN_FDS = 32
OWN_PID = 0x7E57AB1E  # Stands for the child's process id in the compiled filter.
