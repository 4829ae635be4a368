"""Markdown tables, as the docs hold them."""


def print_cells(*cells: object) -> None:
    shown = (f"{c:.1f}" if isinstance(c, float) else "" if c is None else str(c) for c in cells)
    print(f"| {' | '.join(shown)} |", flush=True)


def print_heading(*names: str) -> None:
    print_cells(*names)
    print("|---" * len(names) + "|")
