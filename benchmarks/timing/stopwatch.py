"""Run a command, and print its wall seconds, CPU seconds and peak bytes. Arguments: PATIENCE COMMAND...

A child's peak memory starts at its parent's, so the parent must be as small as this one.
"""

import resource
import subprocess
import sys
import time

patience, *command = sys.argv[1:]
start = time.perf_counter()
# With a pipe to wait on, the end is seen at once; without one, a timeout makes Python poll.
finished = subprocess.run(command, stdout=subprocess.PIPE, timeout=float(patience), check=False)
wall, usage = time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN)
print(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(finished.returncode)
