"""Markdown tables."""


def print_table(title, headings, rows):
    print(f"\n### {title}\n")
    for cells in (headings, ["---"] * len(headings), *rows):
        print("| " + " | ".join(cells) + " |", flush=True)
