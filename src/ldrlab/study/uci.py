"""Download a data set from the UCI Machine Learning Repository, and check it."""

import codecs
import io
import json
import shutil
import ssl
import threading
from collections import Counter
from concurrent.futures import Future
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import urlopen

import certifi
import pandas as pd
from ucimlrepo import fetch as client

from ldrlab.study.yamlfile import read_yaml
from ldrlab.utils.errors import InputError, listed
from ldrlab.utils.storage import replacing, write_text

TIMEOUT_SECONDS = 30


class UnreachableError(InputError):
    """UCI gave no data."""


def _get(url: str) -> bytes:
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # Python on macOS may know no others
    with urlopen(url, context=context) as reply:
        if (content := bytes(reply.read())).lstrip(codecs.BOM_UTF8 + b" \t\r\n")[:1] == b"<":
            raise UnreachableError(f"{url} gave a web page, as a proxy or a login page does")
    return content


def _table_and_roles(uci: int) -> tuple[pd.DataFrame, dict[str, str]]:
    """Ask UCI's API as its client does, which would itself read a class called NA as missing."""
    answer = json.loads(_get(f"{client.API_BASE_URL}?id={uci}"))
    if answer["status"] != HTTPStatus.OK or not (url := answer["data"]["data_url"]):
        raise UnreachableError(answer.get("message") or "UCI does not offer it for import")
    if urlsplit(url).scheme not in ("http", "https"):
        raise UnreachableError(f"its address {url} is not on the web")
    roles = {variable["name"]: variable["role"] for variable in answer["data"]["variables"]}
    table = pd.read_csv(io.BytesIO(_get(url)), dtype=str, na_filter=False)
    if absent := [name for name in roles if name not in table]:
        raise UnreachableError(f"{url} lacks the columns {listed(absent)}")
    return table, roles


def download(uci: int) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the whole table as text, and each column's role (Feature, Target, ID or Other)."""
    reply: Future[tuple[pd.DataFrame, dict[str, str]]] = Future()

    def ask() -> None:
        try:
            reply.set_result(_table_and_roles(uci))
        except Exception as error:  # a bad reply fails in any number of ways
            reply.set_exception(error)

    # A time-out on the socket would miss a reply that trickles in.
    threading.Thread(target=ask, daemon=True).start()
    try:
        return reply.result(TIMEOUT_SECONDS)
    except Exception as error:
        why = str(error) or f"no answer in {TIMEOUT_SECONDS} s"
        raise UnreachableError(f"could not get data set {uci} from UCI ({why})") from error


def save_snapshot(snapshot: Path, table: pd.DataFrame, roles: dict[str, str]) -> None:
    """Keep the roles, and the rows unless there is a snapshot already."""
    if not snapshot.exists():
        write_text(snapshot, table.to_csv(index=False))
    write_text(
        snapshot.with_suffix(".json"),
        json.dumps({"format": 1, "roles": roles}, indent=1, ensure_ascii=False),
    )


def read_roles(snapshot: Path) -> dict[str, str] | None:
    """Return the columns' roles, if they and the snapshot are there.

    A column not listed is a feature.
    """
    if not (snapshot.exists() and (file := snapshot.with_suffix(".json")).exists()):
        return None
    return {
        name: role.text()
        for name, role in read_yaml(file).fields(["roles"])["roles"].entries().items()
    }


def check_against_snapshot(table: pd.DataFrame, snapshot: Path, uci: int) -> None:
    """Refuse a table whose rows, in any order, are not the snapshot's."""
    # By value, so that 1.0 is 1.
    ours, table = pd.read_csv(snapshot), pd.read_csv(io.StringIO(table.to_csv(index=False)))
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


def _from_uci(uci: int, snapshots: list[str], rows: str) -> str:
    try:
        table, _ = download(uci)
    except UnreachableError as error:
        if not snapshots:
            raise
        return f"used the snapshot, because ldrlab {error}"
    if snapshots:
        check_against_snapshot(table, Path(*snapshots), uci)
        return f"downloaded, and its {len(table):,} rows match the snapshot"
    write_text(rows, table.to_csv(index=False))
    return "downloaded; there is no snapshot to check it against"


def fetch(snapshots: list[str], rows: str, record: str, uci: int, offline: bool) -> None:
    """Get a UCI data set's rows. `snapshots` has one path or none."""
    outcome = (
        "used the snapshot, because offline is true" if offline else _from_uci(uci, snapshots, rows)
    )
    for snapshot in snapshots:
        with replacing(rows) as scratch:
            shutil.copyfile(snapshot, scratch)
    message = f"UCI data set {uci}: {outcome}."
    content = {"format": 1, "settings": {"uci": uci, "offline": offline}, "message": message}
    write_text(record, json.dumps(content, indent=1))
    print(message)
