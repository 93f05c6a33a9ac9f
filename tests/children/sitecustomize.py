"""Python imports this in each process that a test starts. Most of such a process's short life goes into imports."""

import atexit
import gc

gc.set_threshold(100_000)
atexit.register(gc.freeze)
