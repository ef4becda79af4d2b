"""Each folder of src/ may include only the folders before it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["device", "report", "ptx", "engine", "checks", "perf", "runtime", "gpu", "cli"]
MAY_USE = {layer: set(LAYERS[: i + 1]) for i, layer in enumerate(LAYERS)} | {"kernels": {"device", "kernels"}}
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes_under(folder):
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            for name in INCLUDE.findall(path.read_text(errors="replace")):
                yield path.relative_to(ROOT), name


def forbidden(name, allowed):
    first = name.split("/")[0]
    return first == ".." or (first in MAY_USE and first not in allowed)


class Layers(unittest.TestCase):
    def test_every_folder_has_a_layer(self):
        self.assertEqual({path.name for path in (ROOT / "src").iterdir() if path.is_dir()} - set(MAY_USE), set())

    def test_folders_include_only_earlier_ones(self):
        folders = {ROOT / "src" / layer: allowed for layer, allowed in MAY_USE.items()} | {ROOT / "include": set()}
        for folder, allowed in folders.items():
            self.assertEqual([use for use in includes_under(folder) if forbidden(use[1], allowed)], [])

    def test_only_gpu_uses_cupti(self):
        users = {path.parts[1] for path, name in includes_under(ROOT / "src") if name.startswith("cupti")}
        self.assertLessEqual(users, {"gpu"})

    def test_the_rule_catches_a_use_of_a_later_layer(self):
        self.assertTrue(forbidden("checks/race.hpp", MAY_USE["engine"]))
        self.assertTrue(forbidden("../checks/race.hpp", MAY_USE["engine"]))
        self.assertFalse(forbidden("ptx/module.hpp", MAY_USE["engine"]))
