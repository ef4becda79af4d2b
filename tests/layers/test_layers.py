"""Each folder of src/, and of src/engine, may include only the folders before it."""

import re
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
LAYERS = ["device", "report", "ptx", "engine", "checks", "perf", "core", "front", "gpu", "cli"]
MAY_USE = {layer: set(LAYERS[: i + 1]) for i, layer in enumerate(LAYERS)} | {"kernels": {"device", "kernels"}}
ENGINE = [f"engine/{name}/" for name in ("code", "memory", "shadow", "execute", "isa", "decode")]
FRONTS_BELOW = {"driver": ["cudart"]}
CUDA_HEADER = re.compile(r"cu(da|blas|fft|rand|pti)|driver_types|vector_types|nvrtc")
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def includes_under(folder):
    for path in sorted(folder.rglob("*")):
        if path.is_file():
            for name in INCLUDE.findall(path.read_text(errors="replace")):
                yield path.relative_to(ROOT), name


def forbidden(name, allowed):
    first = name.split("/")[0]
    return first == ".." or (first in MAY_USE and first not in allowed)


def forbidden_in_engine(name, folder):
    return name.startswith("engine/") and not name.startswith(tuple(ENGINE[: ENGINE.index(folder) + 1]))


class Layers(unittest.TestCase):
    def test_every_folder_has_a_layer(self):
        self.assertEqual({path.name for path in (ROOT / "src").iterdir() if path.is_dir()} - set(MAY_USE), set())

    def test_folders_include_only_earlier_ones(self):
        folders = {ROOT / "src" / layer: allowed for layer, allowed in MAY_USE.items()} | {ROOT / "include": set()}
        for folder, allowed in folders.items():
            self.assertEqual([use for use in includes_under(folder) if forbidden(use[1], allowed)], [])

    def test_all_of_the_engine_lies_in_its_layers(self):
        files = [str(path.relative_to(ROOT / "src")) for path in (ROOT / "src" / "engine").rglob("*.?pp")]
        self.assertEqual([name for name in files if not name.startswith(tuple(ENGINE))], [])

    def test_folders_of_the_engine_include_only_earlier_ones(self):
        for folder in ENGINE:
            uses = list(includes_under(ROOT / "src" / folder))
            self.assertNotEqual(uses, [])
            self.assertEqual([use for use in uses if forbidden_in_engine(use[1], folder)], [])

    def test_nothing_after_the_decoder_reads_the_text_of_an_instruction(self):
        text = re.compile(r"(\.|->)(opcode\b|spelling\()|instruction(\.|->)modifiers")
        files = [path for layer in ("checks", "perf") for path in (ROOT / "src" / layer).rglob("*.?pp")]
        self.assertEqual([path.relative_to(ROOT) for path in files if text.search(path.read_text())], [])

    def test_fronts_include_only_what_they_stand_on(self):
        fronts = {path.name for path in (ROOT / "src/front").iterdir() if path.is_dir()}
        for front in fronts:
            allowed = tuple(f"front/{name}/" for name in [front, "common", *FRONTS_BELOW.get(front, [])])
            uses = [use for use in includes_under(ROOT / "src/front" / front) if use[1].startswith("front/")]
            self.assertEqual([use for use in uses if not use[1].startswith(allowed)], [])

    def test_no_cuda_header_is_included_below_the_fronts(self):
        folders = [*LAYERS[: LAYERS.index("front")], "front/common", "front/static"]
        uses = [use for folder in folders for use in includes_under(ROOT / "src" / folder)]
        self.assertEqual([use for use in uses if CUDA_HEADER.match(use[1])], [])

    def test_only_gpu_uses_cupti(self):
        users = {path.parts[1] for path, name in includes_under(ROOT / "src") if name.startswith("cupti")}
        self.assertLessEqual(users, {"gpu"})

    def test_the_rule_catches_a_use_of_a_later_layer(self):
        self.assertTrue(forbidden("checks/race.hpp", MAY_USE["engine"]))
        self.assertTrue(forbidden("../checks/race.hpp", MAY_USE["engine"]))
        self.assertFalse(forbidden("ptx/module.hpp", MAY_USE["engine"]))
        self.assertTrue(forbidden_in_engine("engine/isa/lanewise.hpp", "engine/execute/"))
        self.assertFalse(forbidden_in_engine("engine/memory/storage.hpp", "engine/execute/"))
