"""A process that outlives a check which is killed, to stop its runs and delete what they wrote.

It is this file, run as a script. Its input has `+PID` when a run starts and `-PID` when it has ended, and the end of
that input means that the check has gone.
"""

import os
import signal
import sys


def stop(process: int, is_final: bool = True) -> None:
    """Stop a run. It leads a session of its own, so its children are stopped with it."""
    try:
        if sys.platform == "win32":
            os.kill(process, signal.SIGTERM)
        else:
            os.killpg(process, signal.SIGKILL if is_final else signal.SIGTERM)
    except OSError:
        pass  # It has ended.


def clean_up(folder: str) -> None:
    """Follow the input until it ends. Then stop the runs that are left, and delete the check's folder."""
    running = set()
    for line in sys.stdin:
        if line.startswith("+"):
            running.add(int(line[1:]))
        else:
            running.discard(int(line[1:]))
    for process in running:
        stop(process)
    if os.path.exists(folder):
        _delete(folder)


def _delete(folder: str) -> None:
    import shutil  # most checks clean up by themselves, and need not wait for these
    import time

    for wait in (0, 0.2, 2):  # a run may write a little more before it dies
        time.sleep(wait)
        # The kernel leaves an overlay's work folder with no permissions.
        for parent, folders, _ in os.walk(folder):
            for path in (os.path.join(parent, name) for name in folders):
                if not os.path.islink(path):
                    os.chmod(path, 0o700)
        shutil.rmtree(folder, ignore_errors=True)
        if not os.path.exists(folder):
            return


if __name__ == "__main__":
    clean_up(sys.argv[1])
