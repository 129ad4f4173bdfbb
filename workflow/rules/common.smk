# What the rules share.

import re

from ldrlab.layout import BUNDLE, SHARED_TEMPLATES
from ldrlab.study import paths
from ldrlab.study import resources as needs
from ldrlab.study.receipts import remove_leftovers, remove_stale
from ldrlab.study.runner import Runner, check_writable, one_message, source
from ldrlab.study.settings.config import KEYS
from ldrlab.study.settings.sources import trace
from ldrlab.study.settings.loading import load_study
from ldrlab.study.tasks import Tasks
from ldrlab.utils.errors import listed

# Checks the config, and every file that it names, before any job runs.
with one_message():
    sources = trace(config, sys.argv[1:])
    study = load_study(sources.files, sources.overrides, Path(".snakemake/checked"))
if sources.foreign_keys:
    logger.info(
        f"ldrlab leaves these config keys to your own rules: {listed(sources.foreign_keys)}"
    )
results, tasks = paths.ResultPaths(study.results), Tasks(study, sys.argv[1:])
SETTINGS_READ = {key: config.get(key) for key in KEYS}


def results_folder():
    """The folder, under any prefix. This is first asked once the whole Snakefile has been read."""
    if late := [key for key in KEYS if config.get(key) != SETTINGS_READ[key]]:
        sys.exit(f"ldrlab: {listed(late)} changed too late; put `configfile:` above `include:`")
    return Path(rules.write_report.output.summary).parent


# job() names a function in src/ldrlab/study with its settings, and gives the file of those settings.
# run_job() calls that function in a warm worker, so Snakemake itself waits for no library.
runner = Runner(results_folder)
job, run_job = runner.job, runner.run

POPULATIONS = expand(results.population, population=study.population_names)
FETCHES = expand(results.fetched_record, uci=sorted({p.uci for p in study.populations if p.uci}))
CELL_KEYS = {tasks.file(name): key for name, key in tasks.cell_keys.items()}
CELLS, CHOICES = [*CELL_KEYS], [*map(tasks.file, tasks.choices)]
CHOICE_OF_R = [results.table("choice_of_r")] if study.choices else []
EXTRAS = {"tables": [], "checks": [], "figures": []}  # by the target that makes them
CAPTIONS = {}  # each figure's file in workflow/report
GATHERING = needs.gathering(study)


class Stage:
    """The input functions and resources of a rule whose jobs are tasks of the simulation."""

    def __init__(self, pattern):
        self.name = pattern.removeprefix(f"{results.folder}/").removesuffix(".npz")
        self.resources = {
            "mem_mb": lambda wildcards: needs.simulation_mb(
                study.facts[self.task(wildcards).population]
            ),
            "runtime": lambda wildcards: needs.minutes(tasks.seconds(self.task(wildcards).name)),
        }

    def task(self, wildcards):
        if (name := self.name.format(**wildcards)) not in tasks:
            sys.exit(f"ldrlab: {name} is not in this study, or is one of its skipped cells")
        return tasks[name]

    def directions(self, wildcards):
        return tasks.directions(self.task(wildcards).name)

    def parts(self, wildcards):
        return tasks.parts(self.task(wildcards).name)

    def group(self, wildcards):
        return tasks.group(self.task(wildcards).name)

    def code(self, wildcards):
        plugins = self.task(wildcards).method, *self.task(wildcards).classifiers
        return [source(plugin.entry) for plugin in plugins if plugin and plugin.is_users]


DRAWS, DIRECTIONS = Stage(results.draws), Stage(results.directions)
CELL, CHOICE, PART = Stage(results.cell), Stage(results.choice), Stage("{task}")


def extras(target, files):
    """Return a rule's outputs if the default target is to make them. Its own `target` always does."""
    EXTRAS[target] += files
    return [*files] if study.extras else []


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "(?!)"


def bundled(folder):
    return [source(file) for file in sorted((BUNDLE / folder).iterdir())]


def snapshot(wildcards):
    file = paths.snapshot_file(wildcards.uci)
    return [source(file)] if file.exists() else []


def data_file(wildcards):
    """A fetch can only confirm a snapshot or stop the run, so no cell waits for one."""
    facts = study.facts[wildcards.population]
    if not facts.data_sha256:
        return results.fetched_rows.format(uci=facts.uci)
    return source(facts.file or paths.snapshot_file(facts.uci))


def labels_file(wildcards):
    file = study.facts[wildcards.population].labels_file
    return [source(file)] if file else []


def definition(wildcards):
    return paths.population_file(wildcards.population)


def sampler_file(wildcards):
    entry = study.facts[wildcards.population].recipe.sampler
    return [source(paths.sampler_file(wildcards.population, entry))] if entry else []


def cell_key(wildcards):
    return tasks.cell_keys[CELL.task(wildcards).name]


def reported(path, caption, category):
    """An output as `snakemake --report` shows it."""
    labels = {"name": Path(path).stem, "format": Path(path).suffix[1:]}
    return report(path, caption=f"../report/{caption}.rst", category=category, labels=labels)


def table(name, category="Tables"):
    return reported(results.table(name), name, category)


def typeset(*names):
    files = [results.table(name, extension) for name in names for extension in ("csv", "md", "tex")]
    return [reported(file, "typeset", "Tables") for file in files]


def figures(caption, *names):
    CAPTIONS.update(dict.fromkeys(names, caption))
    files = [results.figure(name, extension) for name in names for extension in ("png", "pdf")]
    return [reported(file, caption, "Figures") for file in files]


def say_removed(files, why):
    if files:
        names = listed(sorted({Path(file).stem for file in files}), 20)
        logger.warning(f"Removed {len(files)} tables and figures {why.format(names)}")
