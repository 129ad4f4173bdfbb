"""Trace Snakemake's merged `config` back to its files, so that a message can name the right one."""

from collections.abc import Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from ldrlab.study.settings.config import KEYS, as_typed
from ldrlab.study.settings.yamlfile import Node, read_yaml

DEFAULT_FILE = Path("config.yaml")
IN_SNAKEFILE = "the Snakefile's config"
NEAR_MISS = 0.8  # the likeness from which a key is taken for a misspelt one of ours


class Sources(NamedTuple):
    files: list[Path]
    overrides: dict[str, Node]
    foreign_keys: list[str]  # those of the user's own rules


def trace(
    config: Mapping[str, Any],
    loaded_files: Sequence[str | Path],
    command_files: Sequence[str | Path],
    command_values: Mapping[str, Any],
) -> Sources:
    """config.yaml lies under `config`, unless Snakemake has loaded it and so has had its say."""
    paths = [Path(file).resolve() for file in loaded_files]
    is_implied = DEFAULT_FILE.is_file() and DEFAULT_FILE.resolve() not in paths
    nodes = {key: Node(as_typed(value), IN_SNAKEFILE, key) for key, value in config.items()}
    of_command = set()
    for path in reversed(paths):  # the command line's come first, and win
        parsed = yaml.safe_load(path.read_bytes())
        if same := [key for key in parsed or () if key in config and parsed[key] == config[key]]:
            as_written = read_yaml(path.relative_to(Path.cwd()) if _is_near(path) else path)
            nodes |= {key: node for key, node in as_written.entries().items() if key in same}
        if path in (Path(file).resolve() for file in command_files):
            of_command |= {*same}
    for key, value in command_values.items():
        if key in config and config[key] == value:
            nodes[key] = Node(as_typed(value), "--config", key)
            of_command.add(key)
    nodes.pop("format", None)  # `read_yaml` has checked it
    foreign = [
        key
        for key in nodes
        if key not in of_command and not get_close_matches(str(key), KEYS, cutoff=NEAR_MISS)
    ]
    ours = {key: node for key, node in nodes.items() if key not in foreign}
    return Sources([DEFAULT_FILE] if is_implied or not ours else [], ours, foreign)


def _is_near(path: Path) -> bool:
    return path.is_relative_to(Path.cwd())
