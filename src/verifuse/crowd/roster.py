"""Former names, until their last users have moved."""

from verifuse.crowd.worker_report import WorkerReport

Roster = WorkerReport
