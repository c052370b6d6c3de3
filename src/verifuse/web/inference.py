"""The server's end of the background process. Requests read the latest snapshot; only downloads wait for one."""

import asyncio
import pickle
import subprocess
import threading
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.web.channel import Receiver
from verifuse.web.rounds import RoundOutcome
from verifuse.web.snapshot import Snapshot

WATCH = 1.0  # seconds between looks for a new run in the folder
LOOK = 0.05  # seconds between looks while a download waits


class Inference:
    """Runs `command`, which must call `rounds.work`, and does the first round at once."""

    snapshot: Snapshot

    def __init__(self, out: Path, command: Sequence[str]) -> None:
        self._out = out
        self._command = command
        self._process: subprocess.Popen[bytes] | None = None
        self._wanted = self._served = 0
        self._alarm = threading.Event()
        self._closing = False
        first = self._round()
        if not hasattr(self, "snapshot"):
            self._stop()
            raise VerifuseError(first.problem)
        self.problem = first.problem
        self._stamp = first.stamp
        self._thread = threading.Thread(target=self._follow, daemon=True)
        self._thread.start()

    @property
    def behind(self) -> bool:
        return self._served < self._wanted

    def wake(self) -> None:
        """Say that the stored answers changed. All changes during one round make one more round."""
        self._wanted += 1
        self._alarm.set()

    async def catch_up(self) -> None:
        """Wait until the files reflect every answer given so far. Later answers do not prolong the wait."""
        wanted = self._wanted
        while self._served < wanted:
            await asyncio.sleep(LOOK)

    def close(self) -> None:
        """Let the results catch up with the last answers, then end the process."""
        self._closing = True
        self._alarm.set()
        self._thread.join()
        self._stop()

    def _follow(self) -> None:
        while self.behind or not self._closing:
            self._alarm.clear()
            wanted = self._wanted
            if self.behind or self._stamp != runs.stamp(self._out):
                outcome = self._round()
                self.problem = outcome.problem
                self._stamp = outcome.stamp
                self._served = wanted
            elif not self._closing:
                self._alarm.wait(WATCH)

    def _round(self) -> RoundOutcome:
        process = self._process or self._start()
        assert process.stdin
        try:
            process.stdin.write(b"\n")
            process.stdin.flush()
            while isinstance(message := self._messages.receive(), Snapshot):
                self.snapshot = message
            assert isinstance(message, RoundOutcome)
            return message
        except (OSError, EOFError, pickle.UnpicklingError):
            self._stop()
            problem = (
                "Inference stopped unexpectedly; see the terminal. The answers are safe, and the next one restarts it."
            )
            return RoundOutcome(problem, runs.stamp(self._out))

    def _start(self) -> subprocess.Popen[bytes]:
        # In a session of its own, so that Ctrl-C reaches only the server, which then asks for a last round.
        pipe = subprocess.PIPE
        self._process = subprocess.Popen(self._command, stdin=pipe, stdout=pipe, start_new_session=True)
        assert self._process.stdout
        self._messages = Receiver(self._process.stdout)
        return self._process

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with suppress(OSError), process:
                process.terminate()
