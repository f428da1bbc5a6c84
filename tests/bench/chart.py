"""Draws the ratios as an SVG bar chart."""
from html import escape

COLOURS = {"agentjail": "#0b6e4f", "bubblewrap": "#4477aa", "nsjail": "#aa7744",
           "firejail": "#aa4477"}
WIDTH, LEFT, BAR, GAP, TOP = 760, 250, 12, 12, 76
LARGEST = 3
SCALE = (WIDTH - LEFT - 70) / (LARGEST - 1)


def text(x, y, words, anchor="start", size=12):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" font-size="{size}">{escape(words)}</text>'


def box(x, y, width, name):
    return f'<rect x="{x}" y="{y}" width="{width:.0f}" height="{BAR - 2}" fill="{COLOURS[name]}"/>'


def draw(results):
    """results: for each case's title, each contender's ratio to a plain account."""
    names = [name for name in COLOURS if any(name in ratios for ratios in results.values())]
    parts, y = [text(10, 22, "Time taken, against a plain account (shorter is better)", size=14)], TOP
    for place, name in enumerate(names):
        parts += [box(LEFT + 100 * place, 34, 10, name), text(LEFT + 100 * place + 14, 43, name)]
    for title, ratios in results.items():
        parts.append(text(LEFT - 10, y + BAR - 3, title, "end"))
        for name in (name for name in names if name in ratios):
            length = max(1, (min(ratios[name], LARGEST) - 1) * SCALE)
            label = f"{ratios[name]:.2f}" + (" (cut)" if ratios[name] > LARGEST else "")
            parts += [box(LEFT, y, length, name), text(LEFT + length + 4, y + BAR - 3, label, size=10)]
            y += BAR
        y += GAP
    grid = []
    for tick in range(1, LARGEST + 1):
        x = LEFT + (tick - 1) * SCALE
        grid += [f'<path d="M{x:.0f} {TOP - 6}V{y}" stroke="#ccc"/>', text(x, TOP - 10, f"{tick}x", "middle")]
    return "\n".join([
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 4}" font-family="sans-serif">',
        '<rect width="100%" height="100%" fill="white"/>', *grid, *parts, "</svg>", ""])
