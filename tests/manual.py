"""The manual's table of the results tables. `python tests/manual.py` prints it."""

from reportgen.tables import TABLES


def figures(kind):
    names = kind.marked("figure")
    bounds = {f"{name}_{end}" for name in names for end in ("lower", "upper")}
    return [name + "†" * (f"{name}_lower" in names) for name in names if name not in bounds]


def results_table():
    return "".join(
        f"| `{name}` | {', '.join(kind.KEYS)} | {kind.__doc__} | {', '.join(figures(kind))} |\n"
        for name, kind in TABLES.items()
    )


if __name__ == "__main__":
    print(results_table(), end="")
