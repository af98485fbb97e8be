"""Run a command, and print its exit status, its seconds and its largest process's megabytes."""

import os
import sys
import time

silence = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
started = time.perf_counter()
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=silence)
_, status, resources = os.wait4(child, 0)
seconds = time.perf_counter() - started
megabytes = resources.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
print(os.waitstatus_to_exitcode(status), seconds, megabytes)
