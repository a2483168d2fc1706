"""Draws the benchmark's headline rows as SVG: plot.py < table.md > speed.svg"""

import sys
from html import escape

HEADLINES = {
    "BSQ file to a pixel-interleaved GPU cube": "file to GPU cube",
    "pageable upload": "upload from pageable memory",
    "first open of a VMM export": "open in another process",
    "complete slot to frame in hand, asleep": "frame to a sleeping subscriber",
    "410x410x164 BIP to BSQ": "reorder to channels-first",
    "410x410x164 reflectance, full-size references": "reflectance, float32 channels-first",
}
OURS, FLOOR, PEER = "#2b7bba", "#9aa0a6", "#e0823d"
WIDTH, LEFT, LONGEST, BAR, GAP = 760, 230, 270, 16, 14

Bar = tuple[str, float, str]


def bars_in(cells: list[str]) -> list[Bar]:
    _, ours, _, floor_name, floor, *_, peer = cells
    named = ("cuvis_cuda", ours, OURS), (floor_name, floor, FLOOR), ("PyTorch", peer, PEER)
    return [(name, float(time.split()[0]), colour) for name, time, colour in named if time]


def label(x: float, y: int, words: str, anchor: str = "start") -> str:
    return f'<text x="{x:.0f}" y="{y + 12}" text-anchor="{anchor}">{escape(words)}</text>'


def main() -> None:
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in sys.stdin]
    by_name = {cells[0]: cells for cells in rows if cells}
    if missing := [name for name in HEADLINES if name not in by_name]:
        sys.exit(f"plot.py: the table has no row {missing[0]!r}")
    shapes, y = [label(10, 8, "A 55 MB cube. Shorter is faster; each group has its own scale.")], 40
    for name, title in HEADLINES.items():
        bars = bars_in(by_name[name])
        shapes.append(label(LEFT - 10, y, title, "end"))
        for who, time, colour in bars:
            length = LONGEST * time / max(bar[1] for bar in bars)
            size = f'width="{length:.0f}" height="{BAR - 2}"'
            shapes.append(f'<rect x="{LEFT}" y="{y}" {size} fill="{colour}"/>')
            shapes.append(label(LEFT + length + 6, y, f"{time:,.0f} µs, {who}"))
            y += BAR
        y += GAP
    page = f'width="{WIDTH}" height="{y}"'
    font = 'font-family="sans-serif" font-size="12"'
    print(f'<svg xmlns="http://www.w3.org/2000/svg" {page} {font}>')
    print(f'<rect {page} fill="white"/>', *shapes, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
