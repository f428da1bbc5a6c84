"""links.py PAGE...: fails for each relative link that leads nowhere, and each page in docs without a title."""
import re
import sys
from pathlib import Path


def prose(page):
    return re.sub(r"^[ \t]*```.*?^[ \t]*```", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), flags=re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    if page.suffix == ".scd":
        return ["../" + name for name in re.findall(r"[_/]([a-z-]+\.md)_", prose(page))]
    found = re.findall(r"\]\(([^)\s]+)\)", prose(page))
    return [link for link in found if not re.match(r"[a-z]+:", link)]


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


pages = [Path(name) for name in sys.argv[1:]]
broken = [f"{page}: {link}" for page in pages for link in links(page) if not leads_somewhere(page, link)]
broken += [f"{page}: no title" for page in pages if page.match("docs/*.md") and not page.read_text().startswith("# ")]
sys.exit("\n".join(broken) or None)
