"""The clock for timed trials and for the budgets of checks."""

import sys
import time

# The calling thread's processor time, which other programs do not disturb. Windows counts it only in steps of 16 ms,
# which is longer than a trial.
processor_time = time.perf_counter if sys.platform == "win32" else time.thread_time

SHORTEST_TIME = 1e-6  # seconds; it keeps a rate finite when the clock does not see a short run at all
