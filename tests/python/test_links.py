"""Every link in the manual leads to a file of the project, and to a heading that the file has."""

import re
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


def prose(page):
    return re.sub(r"^```.*?^```$", "", page.read_text(), flags=re.M | re.S)


def anchors(page):
    """The anchors that GitHub makes of the headings."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    for link in re.findall(r"\]\(([^):\s]+)\)", re.sub(r"`[^`\n]*`", "", prose(page))):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        if not target.exists() or anchor and anchor not in anchors(target):
            yield link


class LinksTest(unittest.TestCase):
    def test_the_manual(self):
        pages = [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md"), *ROOT.glob("examples/**/*.md")]
        self.assertGreater(len(pages), 50)
        self.assertEqual([(str(page), link) for page in pages for link in broken_links(page)], [])

    def test_broken_links_are_found(self):
        with tempfile.TemporaryDirectory() as folder:
            page = Path(folder) / "page.md"
            page.write_text("# The `top`\n[a](#the-top) [b](#end) [c](page.md#the-top) [d](gone.md)\n")
            self.assertEqual(list(broken_links(page)), ["#end", "gone.md"])


if __name__ == "__main__":
    unittest.main()
