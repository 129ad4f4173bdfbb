"""Get a UCI data set. If it has a snapshot, those are the rows used, whatever UCI's order."""

import json
import shutil

from ldrlab.atomic import replacing, write_text
from ldrlab.layout import FETCHED_RECORD, FETCHED_ROWS, snapshot_file
from ldrlab.store import Recipe


def _from_uci(recipe: Recipe) -> str:
    # Here, because an offline run need not import pandas.
    from ldrlab.inputs.uci import UnreachableError, check_against_snapshot, download

    uci, has_snapshot = recipe["uci"], recipe["snapshot_sha256"]
    try:
        table, _ = download(uci)
    except UnreachableError as error:
        if not has_snapshot:
            raise
        return f"used the snapshot, because ldrlab {error}"
    if has_snapshot:
        check_against_snapshot(table, snapshot_file(uci), uci)
        return f"downloaded, and its {len(table):,} rows match the snapshot"
    write_text(FETCHED_ROWS.format_map(recipe), table.to_csv(index=False))
    return "downloaded; there is no snapshot to check it against"


def run(recipe: Recipe) -> None:
    outcome = (
        "used the snapshot, because offline is true" if recipe["offline"] else _from_uci(recipe)
    )
    if recipe["snapshot_sha256"]:
        with replacing(FETCHED_ROWS.format_map(recipe)) as scratch:
            shutil.copyfile(snapshot_file(recipe["uci"]), scratch)
    message = f"UCI data set {recipe['uci']}: {outcome}."
    record = {"format": 1, "settings": recipe, "message": message}
    write_text(FETCHED_RECORD.format_map(recipe), json.dumps(record, indent=1))
    print(message)
