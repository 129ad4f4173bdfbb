"""A progress bar for a terminal or a notebook, and a line at each tenth for any other output."""

import os
import shutil
import time
from typing import TextIO

LONGEST_SILENCE = 60  # seconds, in output that gets lines


def _clock(seconds: float) -> str:
    minutes, seconds = divmod(round(seconds), 60)
    return f"{minutes}:{seconds:02}" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"


def progress_line(done: int, total: int, elapsed: float) -> str:
    if done == total:
        return f"{total} of {total} jobs done in {_clock(elapsed)}"
    return f"{done} of {total} jobs done, about {_clock(elapsed / done * (total - done))} left"


class Progress:
    def __init__(self, stream: TextIO, shortest_silence: float = 0, says_done: bool = True) -> None:
        self.stream, self.bar, self._shortest_silence = stream, "", shortest_silence
        self._says_done = says_done
        self.started = self._last_line = time.monotonic()
        self._in_notebook = type(stream).__module__.startswith("ipykernel")

    def show(self, done: int, total: int) -> None:
        now = time.monotonic()
        line = progress_line(max(done, 1), total, now - self.started)
        is_tenth = 10 * done // total > 10 * (done - 1) // total
        if done == total:
            self.print(line * self._says_done, keep_bar=False)
        elif self._in_notebook or self.stream.isatty():
            columns = shutil.get_terminal_size().columns - 1
            width = max(0, min(40, columns - 50))
            filled = width * done // total
            self.print("", f"[{'#' * filled}{'.' * (width - filled)}] {line}"[:columns])
        elif now - self._last_line >= (self._shortest_silence if is_tenth else LONGEST_SILENCE):
            self._last_line = now
            self.print(line)

    def print(self, text: str, bar: str = "", keep_bar: bool = True) -> None:
        """Write whole lines above the bar."""
        # Neither a notebook nor a legacy Windows console knows the code that erases a line.
        knows_codes = not self._in_notebook and os.name != "nt"
        erase = "\r\x1b[K" if knows_codes else f"\r{' ' * len(self.bar)}\r"
        start = erase if self.bar else ""
        self.bar = (bar or self.bar) if keep_bar else ""
        lines = f"{text}\n" if text else ""
        self.stream.write(f"{start}{lines}{self.bar}")
        self.stream.flush()
