"""Trace Snakemake's merged `config` back to its files, so that a message can name the right one."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ldrlab.study.settings.config import KEYS, LISTS, as_typed
from ldrlab.study.yamlfile import Node, read_yaml
from ldrlab.utils import limits

DEFAULT_FILE = Path("config.yaml")
IN_SNAKEFILE = "the Snakefile's config"
NEAR_MISS = 0.8  # the likeness from which a key is taken for a misspelt one of ours


class Sources(NamedTuple):
    files: list[Path]
    overrides: dict[str, Node]
    foreign_keys: list[str]  # those of the user's own rules


def _parsed(path: Path) -> dict[str, Any]:
    """Return a file's settings as Snakemake reads them, if it is a config file."""
    with suppress(OSError, ValueError, yaml.YAMLError):
        if path.suffix in (".yaml", ".yml", ".json") and path.stat().st_size <= limits.YAML_BYTES:
            return parsed if isinstance(parsed := yaml.safe_load(path.read_bytes()), dict) else {}
    return {}


def trace(config: Mapping[str, Any], arguments: Sequence[str]) -> Sources:
    """Find each setting's file among the command's arguments, and read it there as it is written.

    config.yaml lies under `config`, unless the Snakefile has loaded it, or it is not a study's.
    """
    nodes = {key: Node(as_typed(value), IN_SNAKEFILE, key) for key, value in config.items()}
    keys = _parsed(DEFAULT_FILE).keys()
    is_loaded = bool(keys) and keys <= config.keys()
    is_anothers = (
        bool(keys - {*KEYS, "format"}) and not keys & {*LISTS} and {*LISTS} <= config.keys()
    )
    words = [word.removeprefix("--configfile=") for word in arguments]
    of_command = {key for key in config if any(word.startswith(f"{key}=") for word in words)}
    nodes |= {key: Node(as_typed(config[key]), "--config", key) for key in of_command}
    for word in [*[str(DEFAULT_FILE)] * is_loaded, *words]:
        parsed = _parsed(Path(word))
        if same := {key for key in parsed if key in config and parsed[key] == config[key]}:
            nodes |= {key: x for key, x in read_yaml(Path(word)).entries().items() if key in same}
            of_command |= same if word in words else set()
    nodes.pop("format", None)  # `read_yaml` has checked it
    foreign = [
        key
        for key in nodes
        if key not in of_command and not get_close_matches(str(key), KEYS, cutoff=NEAR_MISS)
    ]
    ours = {key: node for key, node in nodes.items() if key not in foreign}
    is_implied = DEFAULT_FILE.is_file() and not (is_loaded or is_anothers)
    return Sources([DEFAULT_FILE] if is_implied or not ours else [], ours, foreign)
