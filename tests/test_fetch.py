"""The real ucimlrepo client, against a server on loopback."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest
from ldrlab.plan.workflow import Plan

from ldrlab.cli import main
from ldrlab.errors import InputError
from ldrlab.io.population_file import read_population_file
from ldrlab.layout import BUNDLE
from ldrlab.populations import load_population
from ldrlab.workflow.jobs import estimate, fetch

SNAPSHOT = BUNDLE / "data/uci/96.csv"
SPECTF = pd.read_csv(SNAPSHOT).drop(columns="split")


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        server.requests += 1
        if server.fault == "silence":
            server.stopping.wait()
            return
        if server.fault == "502":
            self.send_error(502)
            return
        roles = {"diagnosis": "Target", "ward": "Other"}
        data = {
            "uci_id": 96,
            "name": "SPECTF Heart",
            "data_url": f"{server.url}/data.csv",
            "variables": [{"name": c, "role": roles.get(c, "Feature")} for c in server.table],
            "additional_info": None,
            "intro_paper": None,
        }
        about = json.dumps({"status": 200, "data": data})
        self.send_response(200)
        self.end_headers()
        self.wfile.write(
            (server.table.to_csv(index=False) if "csv" in self.path else about).encode()
        )

    def log_message(self, *_):
        pass


@pytest.fixture
def uci(study, monkeypatch):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    server.url = f"http://127.0.0.1:{server.server_port}"
    server.table, server.fault, server.requests, server.stopping = (
        SPECTF,
        None,
        0,
        threading.Event(),
    )
    monkeypatch.setattr("ucimlrepo.fetch.API_BASE_URL", f"{server.url}/api")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    yield server
    server.stopping.set()
    server.shutdown()
    server.server_close()


def fetched(offline=False):
    fetch.run({"uci": 96, "snapshot_sha256": "any", "offline": offline})
    assert Path("results/uci/96.csv").read_bytes() == SNAPSHOT.read_bytes()
    return json.loads(Path("results/uci/96.json").read_text())["message"]


def test_the_snapshot_has_the_donors_counts():
    counts = pd.read_csv(SNAPSHOT).groupby(["split", "diagnosis"]).size().to_dict()
    assert counts == {("test", 0): 15, ("test", 1): 172, ("train", 0): 40, ("train", 1): 40}


def test_a_good_reply(uci):
    assert "267 rows match the snapshot" in fetched()


def test_reordered_rows_and_columns(uci):
    uci.table = SPECTF.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert "267 rows match the snapshot" in fetched()


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (SPECTF.assign(F1R=SPECTF.F1R + (SPECTF.index == 5)), "1 of its rows are new, and 1 of"),
        (pd.concat([SPECTF, SPECTF[:2]]), "2 of its rows are new, and 0 of"),
        (SPECTF.drop(columns="F1R"), "F1R"),
    ],
)
def test_changed_rows_are_an_error(uci, table, message):
    uci.table = table
    with pytest.raises(InputError, match=message):
        fetched()
    assert not Path("results/uci").exists()


def test_a_502_falls_back_on_the_snapshot(uci):
    uci.fault = "502"
    assert "used the snapshot, because ldrlab could not get" in fetched()
    assert uci.requests == 1


def test_silence_falls_back_on_the_snapshot(uci, monkeypatch):
    uci.fault = "silence"
    monkeypatch.setattr("ldrlab.io.uci.TIMEOUT_SECONDS", 0.3)
    assert "no answer in 0.3 s" in fetched()


def test_offline_asks_nothing(uci):
    assert "offline is true" in fetched(offline=True)
    assert uci.requests == 0


def test_add_keeps_a_snapshot_so_that_the_study_runs_offline(uci):
    uci.table = SPECTF[["diagnosis", "F1R", "F2R"]].assign(ward=SPECTF.F3R)
    main(["add", "--uci", "7"])
    dataset = read_population_file(Path("data/populations/uci7.yaml"))
    assert (dataset.uci, dataset.label, dataset.features) == (7, "diagnosis", ["F1R", "F2R"])
    assert Plan([Path("config.yaml")], {"populations": ["uci7"]}).populations["uci7"]["rows"] == 267


def test_add_says_when_uci_cannot_be_reached(uci):
    uci.fault = "502"
    with pytest.raises(SystemExit, match="could not get data set 7"):
        main(["add", "--uci", "7"])
    assert not Path("data/uci").exists()


def test_without_a_snapshot_the_download_is_used_and_nothing_stands_in(uci, study):
    dataset = {"uci": 7, "label": "diagnosis", "classes": [1, 0], "features": ["F1R", "F2R"]}
    study.write("data/populations/pair.yaml", {"dataset": dataset})
    with pytest.raises(InputError, match="offline is true, and there is no snapshot"):
        Plan([Path("config.yaml")], {})
    facts = Plan([Path("config.yaml")], {"offline": False}).populations["pair"]
    recipe = {"uci": 7, "snapshot_sha256": None, "offline": False}
    fetch.run(recipe)
    estimate.run(facts)
    expected = SPECTF.groupby("diagnosis")[["F1R", "F2R"]].mean().to_numpy()[::-1]
    assert load_population(facts).truth.means[0] == pytest.approx(expected)
    uci.fault = "502"
    with pytest.raises(InputError, match="could not get data set 7"):
        fetch.run(recipe)
