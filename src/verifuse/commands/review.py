"""Serve a run's questions to people."""

import logging
import sys

from verifuse import runs
from verifuse.errors import VerifuseError
from verifuse.web.server import Review

REVIEWABLE = ("fuse", "repair", "merge", "match", "reconcile", "aggregate")

log = logging.getLogger(__name__)


def review(
    out: runs.Out,
    *,
    target: float | None = None,
    budget: int | None = None,
    host: str = "127.0.0.1",
    port: int = 8765,
    url: str | None = None,
) -> Review:
    """Start the review app on the results in the folder `out`, and return at once with its links.

    Workers get questions until at most `target` errors are expected, or until they have given `budget` answers; both
    are remembered. Port 0 takes any free port. `url` is the app's public address, where a proxy stands before it.

        with verifuse.review("out", budget=500) as app:
            print(app.owner_link, app.worker_link)
            app.wait()
    """
    folder = runs.as_path(out).resolve()
    command = runs.command(out)
    if command not in REVIEWABLE:
        raise VerifuseError(f"{out} holds a run of {command}, which asks no questions. Review {', '.join(REVIEWABLE)}.")
    log.info("Choosing the first questions")
    background = [sys.executable, "-P", "-m", "verifuse.commands.repeat", str(folder)]
    return Review(folder, background, host=host, port=port, url=url, target=target, budget=budget)
