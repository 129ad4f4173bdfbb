"""The names of a study's parts. They end up in paths, so they are kept plain."""

import re
from collections.abc import Sequence

from ldrlab.reporting.maths import has_maths, marked, with_dollars
from ldrlab.study.yamlfile import Node
from ldrlab.utils.plugins import Folder

NAME = r"[A-Za-z0-9][A-Za-z0-9_-]{0,59}"
NAME_RULE = "use up to 60 letters, digits, '_' and '-', starting with a letter or digit"
LONGEST_LABEL = 60


def _maths(node: Node) -> str:
    from matplotlib.mathtext import MathTextParser  # slow to import

    if not has_maths(label := marked(read_label(node))):
        node.fail(r"has no maths; put it between dollar signs, as in '$\lambda$'")
    try:
        MathTextParser("path").parse(with_dollars(label, lambda _: " "))
    except ValueError as error:
        node.fail(f"can't be drawn as maths: {str(error).strip().splitlines()[-1]}")
    return label


def read_label(node: Node) -> str:
    """Read a label.

    Any text will do, since it is only shown. In `{math: text}`, each $…$ is maths.
    """
    if isinstance(node.value, dict):
        return _maths(node.fields(["math"])["math"])
    if len(label := " ".join(node.text().split())) > LONGEST_LABEL:
        node.fail(f"has {len(label):,} characters; the limit is {LONGEST_LABEL}")
    return label


def entry_name(node: Node, folder: Folder, taken: Sequence[str]) -> str:
    """Return the name of a built-in entry, or of a user's file."""
    entry = node.text()
    with node.blamed():
        name = folder.file(entry).stem
    if name != entry and name in taken:
        node.fail(f"rename {entry}: a {folder.noun} is named after its file, and {name!r} is taken")
    if not re.fullmatch(NAME, name):
        node.fail(f"rename {entry}: {NAME_RULE}")
    return name
