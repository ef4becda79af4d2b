"""The --html page, as headless Chromium builds it."""

import shutil
import subprocess
import tempfile
import unittest
from html.parser import HTMLParser
from pathlib import Path

from runs import EXAMPLES, HERE, run


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.text = set(), [], ""
        command = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={path.parent / 'profile'}", "--dump-dom"]
        self.feed(subprocess.run([*command, path.as_uri()], capture_output=True, text=True, check=True).stdout)

    def handle_starttag(self, tag, attrs):
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data):
        self.text += data

    def pictures(self):
        return {value for name, value in self.attributes if name == "aria-label"}


@unittest.skipUnless(shutil.which("chromium"), "needs Chromium")
class PageTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def page_of(self, source, *arguments, **options):
        path = self.folder / "report.html"
        run(source, *arguments, options=["--html", path], **options)
        return Page(path)

    def test_has_pictures_and_costs_and_needs_nothing_else(self):
        page = self.page_of(HERE / "patterns.cu")
        self.assertEqual(
            page.pictures(),
            {"lanes over time", "lanes to sectors", "lanes to banks", "occupancy against block size"}
            | {"load on each unit", "roofline", "traffic through the caches"},
        )
        self.assertRegex(page.text, r"(?s)launches would take .*Start with .*Launches.*Findings.*Kernels")
        self.assertNotIn("`", page.text)
        self.assertIn("the fullest is asked for 32", page.text)
        self.assertIn("touches 32 sectors", page.text)
        self.assertIn("part[at] += part[at + step];", page.text)
        self.assertIn("warp instructions", page.text)
        self.assertFalse({"src", "href"} & {name for name, _ in page.attributes})

    def test_draws_unwritten_ranges_and_keeps_the_users_text_as_text(self):
        comment = "// </pre><script>alert(1)</script> &amp; сумма"
        text = (EXAMPLES / "vector_add.cu").read_text().replace("+ c[i];", "+ c[i];  " + comment)
        source = self.folder / "a <b> c.cu"
        source.write_bytes(b"\xef\xbb\xbf" + text.replace("\n", "\r\n").encode())
        page = self.page_of(source, "--blocks", 1, "--threads", 1, checks="all")
        self.assertIn("written and unwritten ranges", page.pictures())
        self.assertIn(comment, page.text)
        self.assertIn("a <b> c.cu", page.text)
        self.assertNotIn("script", page.tags)
