"""Download a data set from the UCI Machine Learning Repository, and check it."""

import threading
from collections import Counter
from concurrent.futures import Future
from pathlib import Path

import pandas as pd
from ucimlrepo import fetch_ucirepo

from ldrlab.errors import InputError

TIMEOUT_SECONDS = 30


class UnreachableError(InputError):
    """UCI gave no data."""


def download(uci: int) -> tuple[pd.DataFrame, dict[str, list[str]]]:
    """The whole table, and its columns by role (Feature, Target, ID or Other)."""
    reply: Future[tuple[pd.DataFrame, dict[str, list[str]]]] = Future()

    def ask() -> None:
        try:
            found = fetch_ucirepo(id=uci)
            roles = found.variables.groupby("role")["name"].agg(list).to_dict()
            reply.set_result((found.data.original, roles))
        except Exception as error:  # a bad reply fails in the client in any number of ways
            reply.set_exception(error)

    # ucimlrepo sets no time-out, and one on the socket would miss a reply that trickles in.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return reply.result(TIMEOUT_SECONDS)
    except Exception as error:
        why = str(error) or f"no answer in {TIMEOUT_SECONDS} s"
        raise UnreachableError(f"could not get data set {uci} from UCI ({why})") from error


def check_against_snapshot(table: pd.DataFrame, snapshot: Path, uci: int) -> None:
    """Refuse a table whose rows, in any order, are not the snapshot's."""
    ours = pd.read_csv(snapshot)
    # SPECTF's snapshot also tells which of the donors' two files each row is from.
    ours = ours if "split" in table else ours.drop(columns="split", errors="ignore")
    problem = f"UCI's data set {uci} differs from the snapshot {snapshot}"
    advice = "To go on with the snapshot, set offline=true."
    if odd := sorted(set(table.columns) ^ set(ours.columns)):
        raise InputError(f"{problem}: only one has the columns {odd}. {advice}")
    theirs, kept = (
        Counter(frame[ours.columns].astype(object).fillna("").itertuples(index=False, name=None))
        for frame in (table, ours)
    )
    if theirs != kept:
        raise InputError(
            f"{problem}: {(theirs - kept).total()} of its rows are new, and "
            f"{(kept - theirs).total()} of the snapshot's are gone. {advice}"
        )
