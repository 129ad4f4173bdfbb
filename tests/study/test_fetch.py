"""The download, against a server on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pandas as pd
import pytest

from ldrlab.cli import main
from ldrlab.layout import BUNDLE
from ldrlab.study import generation
from ldrlab.study.populations import load_population
from ldrlab.study.settings.population_file import read_population_file
from ldrlab.study.uci import fetch as fetch_uci
from ldrlab.utils.errors import InputError
from tests.study.helpers import planned

SNAPSHOT = BUNDLE / "data/uci/96.csv"
SPECTF = pd.read_csv(SNAPSHOT).drop(columns="split")
REAL = SPECTF.to_csv(index=False, lineterminator="\r\n").rstrip().encode()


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
        if server.fault == "page" and "csv" in self.path:
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b"\n<!DOCTYPE html><title>Please log in</title>")
            return
        roles = {"diagnosis": "Target", "stage": "Target", "ward": "Other"}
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
        rows = REAL if server.table is SPECTF else server.table.to_csv(index=False).encode()
        self.wfile.write(rows if "csv" in self.path else about.encode())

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
    fetch_uci([str(SNAPSHOT)], "results/uci/96.csv", "results/uci/96.json", 96, offline)
    assert Path("results/uci/96.csv").read_bytes() == SNAPSHOT.read_bytes()
    return json.loads(Path("results/uci/96.json").read_text())["message"]


def test_the_snapshot_has_the_donors_counts():
    counts = pd.read_csv(SNAPSHOT).groupby(["split", "diagnosis"]).size().to_dict()
    assert counts == {("test", 0): 15, ("test", 1): 172, ("train", 0): 40, ("train", 1): 40}


def test_the_file_that_uci_serves_is_accepted(uci):
    known = "4dd3afe8f35cc6b138153e9dff3c7e130a512de901adb92ecc4e7ab36c3d05e2"
    assert (len(REAL), hashlib.sha256(REAL).hexdigest()) == (36_243, known)
    assert "267 rows match the snapshot" in fetched() and uci.requests == 2


def test_a_web_page_in_place_of_the_rows_is_called_that(uci):
    uci.fault = "page"
    assert "data.csv gave a web page" in fetched()


def test_a_failure_of_tls_keeps_its_cause(uci, monkeypatch):
    monkeypatch.setattr("ucimlrepo.fetch.API_BASE_URL", uci.url.replace("http", "https"))
    assert "SSL" in fetched()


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
    monkeypatch.setattr("ldrlab.study.uci.TIMEOUT_SECONDS", 0.3)
    assert "no answer in 0.3 s" in fetched()


def test_offline_asks_nothing(uci):
    assert "offline is true" in fetched(offline=True)
    assert uci.requests == 0


def test_add_keeps_a_snapshot_so_that_the_study_runs_offline(uci):
    uci.table = SPECTF[["diagnosis", "F1R", "F2R"]].assign(ward=SPECTF.F3R)
    main(["add", "--uci", "7"])
    dataset = read_population_file(Path("data/populations/uci7.yaml"))
    assert (dataset.uci, dataset.label, dataset.features) == (7, "diagnosis", ["F1R", "F2R"])
    assert planned(populations=["uci7"]).facts["uci7"].rows == 267


def test_a_second_add_still_knows_the_other_targets(uci):
    uci.table = SPECTF[["diagnosis", "F1R", "F2R"]].assign(stage=SPECTF.F3R % 2)
    main(["add", "--uci", "7", "--label", "diagnosis"])
    uci.fault = "502"
    main(["add", "--uci", "7", "--label", "stage", "--name", "again"])
    assert read_population_file(Path("data/populations/again.yaml")).features == ["F1R", "F2R"]


def test_labels_spelt_like_missing_values_are_classes(uci):
    uci.table = SPECTF[["F1R", "F2R"]].assign(diagnosis=SPECTF.diagnosis.map({0: "None", 1: "NA"}))
    main(["add", "--uci", "7"])
    assert read_population_file(Path("data/populations/uci7.yaml")).classes == ["NA", "None"]


def test_the_advice_on_a_bad_cell_can_be_followed(uci):
    uci.table = SPECTF[["diagnosis", "F1R"]].assign(F2R=SPECTF.F2R.where(SPECTF.index != 3, "6o"))
    with pytest.raises(SystemExit, match=r"--exclude.*copy data/uci/7\.csv and add the copy"):
        main(["add", "--uci", "7"])
    assert len(pd.read_csv("data/uci/7.csv")) == 267
    main(["add", "--uci", "7", "--exclude", "F2R"])
    assert read_population_file(Path("data/populations/uci7.yaml")).features == ["F1R"]


def test_add_says_when_uci_cannot_be_reached(uci):
    uci.fault = "502"
    with pytest.raises(SystemExit, match="could not get data set 7"):
        main(["add", "--uci", "7"])
    assert not Path("data/uci").exists()


def test_without_a_snapshot_the_download_is_used_and_nothing_stands_in(uci, study):
    dataset = {"uci": 7, "label": "diagnosis", "classes": [1, 0], "features": ["F1R", "F2R"]}
    study.write("data/populations/pair.yaml", {"dataset": dataset})
    with pytest.raises(InputError, match="offline is true, and there is no snapshot"):
        planned()
    kind, arguments = planned(offline=False).facts["pair"].kind, ([], "7.csv", "7.json", 7, False)
    fetch_uci(*arguments)
    generation.estimate("7.csv", [], "pair.npz", kind, digest="")
    expected = SPECTF.groupby("diagnosis")[["F1R", "F2R"]].mean().to_numpy()[::-1]
    assert load_population("pair.npz").truth.means[0] == pytest.approx(expected)
    uci.fault = "502"
    with pytest.raises(InputError, match="could not get data set 7"):
        fetch_uci(*arguments)
