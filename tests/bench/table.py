"""Results as Markdown tables, with each missed target marked."""


class Table:
    def __init__(self):
        self.misses = 0

    def head(self, *titles):
        print()
        self.row(*titles)
        self.row(*["---"] * len(titles))

    def row(self, *cells):
        print("|", " | ".join(map(shown, cells)), "|", flush=True)

    def at_least(self, target, value):
        return self.judged(value, value >= target)

    def at_most(self, target, value):
        return self.judged(value, value <= target)

    def judged(self, value, is_met):
        self.misses += not is_met
        return shown(value) + ("" if is_met else " MISS")


def shown(cell):
    if isinstance(cell, str):
        return cell
    return f"{cell:,.0f}" if cell >= 20 else f"{cell:.1f}" if cell >= 2 else f"{cell:.2f}"
