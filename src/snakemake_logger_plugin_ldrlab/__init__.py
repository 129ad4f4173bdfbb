"""Snakemake's output for a study of many small jobs: `--logger ldrlab`.

Snakemake finds a plugin by the name of its package, so this one stands beside ldrlab.
"""

import logging
import shutil
import sys
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from snakemake_interface_logger_plugins.base import LogHandlerBase
from snakemake_interface_logger_plugins.common import LogEvent
from snakemake_interface_logger_plugins.settings import LogHandlerSettingsBase

JOB_TEXT = (
    LogEvent.WORKFLOW_STARTED,
    LogEvent.RESOURCES_INFO,
    LogEvent.JOB_INFO,
    LogEvent.GROUP_INFO,
    LogEvent.JOB_STARTED,
    LogEvent.JOB_FINISHED,
)
CHATTER = (
    *("Assuming unrestricted shared", "Using shell", "Group jobs: inactive", "host:"),
    *("Select jobs to execute", "Complete log(s)", "Elapsed time"),
)
LOG_LINES = 30  # of a failed job


@dataclass
class LogHandlerSettings(LogHandlerSettingsBase):
    brief: bool = field(default=False, metadata={"help": "Show only progress and failures"})


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def progress_line(done: int, total: int, elapsed: float) -> str:
    if done == total:
        return f"{total} of {total} jobs done in {_clock(elapsed)}"
    return f"{done} of {total} jobs done, about {_clock(elapsed / done * (total - done))} left"


def _failure(job: dict[str, Any]) -> str:
    """The executor's message about a failed job or group, and the ends of its logs."""
    logs = [*map(str, job["log"])]
    lines = str(job.get("rule_msg") or "").splitlines()
    for log in filter(Path.is_file, map(Path, logs)):
        lines += log.read_text(errors="replace").splitlines()[-LOG_LINES:]
    heading = f"Error in rule {job['rule_name']} (log: {', '.join(logs) or 'none'})"
    return "\n".join([heading, *(f"    {line}" for line in lines)])


class LogHandler(LogHandlerBase):
    writes_to_stream = True
    writes_to_file = has_filter = has_formatter = needs_rulegraph = False

    def __post_init__(self) -> None:
        settings: Any = self.common_settings
        self.stream = sys.stdout if settings.stdout else sys.stderr
        self.in_full = settings.dryrun or settings.verbose
        self.started = self.last_line = time.monotonic()
        self.is_brief = getattr(self.settings, "brief", False)
        self.bar = ""
        self.shown: set[str] = set()
        self.closing = ""

    def emit(self, record: logging.LogRecord) -> None:
        event, fields = getattr(record, "event", None), vars(record)
        if "closing" in fields:  # held back, to be the last thing that the user sees
            self.closing = record.getMessage()
        elif event == LogEvent.SHELLCMD:
            self._print(fields.get("cmd") or "")  # a `run:` rule has none
        elif self.in_full:
            self._print(self.format(record))
        elif event == LogEvent.PROGRESS:
            self._progress(fields["done"], fields["total"])
        elif event in (LogEvent.JOB_ERROR, LogEvent.GROUP_ERROR):
            failures = set(map(_failure, fields.get("job_error_info", [fields])))
            if fields.get("aux_logs"):  # a cluster's own log says why it ended a group
                group = {"rule_name": fields["groupid"], "log": fields["aux_logs"]}
                failures.add(_failure(group))
            self._print("\n".join(sorted(failures - self.shown)))  # Snakemake tells each twice
            self.shown |= failures
        elif event not in JOB_TEXT and not record.getMessage().startswith(CHATTER):
            if event == LogEvent.RUN_INFO:
                self.started = time.monotonic()
            if self.is_brief and record.levelno < logging.ERROR:
                return
            # A job's own error is in its log, which is shown.
            if not (text := self.format(record)).startswith("RuleException:\nJobError"):
                self._print(text)

    def _progress(self, done: int, total: int) -> None:
        now = time.monotonic()
        line = progress_line(max(done, 1), total, now - self.started)
        if done == total:
            self._print(line, keep_bar=False)
        elif self.stream.isatty():
            columns = shutil.get_terminal_size().columns - 1
            width = max(0, min(40, columns - 50))
            filled = width * done // total
            self.bar = f"[{'#' * filled}{'.' * (width - filled)}] {line}"[:columns]
            self._print("")
        elif 10 * done // total > 10 * (done - 1) // total or now - self.last_line > 60:
            self.last_line = now
            self._print(line)

    def _print(self, text: str, keep_bar: bool = True) -> None:
        """Write whole lines above the bar."""
        erase = "\r\x1b[K" if self.bar else ""
        self.bar = self.bar if keep_bar else ""
        lines = "" if text in ("", "None") else f"{text}\n"
        self.stream.write(f"{erase}{lines}{self.bar}")
        self.stream.flush()

    def close(self) -> None:
        if self.closing or self.bar:
            self._print(self.closing, keep_bar=False)
        self.closing = ""
        super().close()
