# What the rules share.

# Declared for the record. Jobs run in the environment that Snakemake runs in.
ENVIRONMENT = "../../environment.yml"


def reported(path, caption, category):
    """An output as `snakemake --report` shows it."""
    name = Path(path)
    labels = {"name": name.stem, "format": name.suffix[1:]}
    return report(path, caption=f"../report/{caption}.rst", category=category, labels=labels)


def tables(*names, formats=("csv",), category="Tables", caption=None):
    return [
        reported(outputs.table(name, extension), caption or name, category)
        for name in names
        for extension in formats
    ]


def figures(rule_name):
    return [
        reported(outputs.figure(name, extension), caption, "Figures")
        for name, caption in plan.figures[rule_name].items()
        for extension in outputs.FIGURE_FORMATS
    ]
