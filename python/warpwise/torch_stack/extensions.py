"""Extensions that are built during the run get PTX with lines. An inline one gets the lines of the script."""

from __future__ import annotations

import inspect
import os
from typing import Any

from warpwise import native, source_lines
from warpwise.hooks import replace


def with_lines(source: str) -> str:
    return source_lines.with_script_lines(source, source_lines.candidate_files(native.is_library_file)) or source


def adapt(builder: Any) -> None:
    @replace(builder, "_get_cuda_arch_flags")
    def with_ptx(_original: Any, _flags: Any = None) -> list[str]:
        capability = "{}{}".format(*builder.torch.cuda.get_device_capability())
        return [f"-gencode=arch=compute_{capability},code={code}_{capability}" for code in ("sm", "compute")] + [
            "-lineinfo"
        ]

    # Other flags in the same folder would make each run on a GPU build everything again.
    @replace(builder, "get_default_build_root")
    def own_folder(original: Any) -> str:
        return os.path.join(original(), "warpwise")

    @replace(builder, "load_inline")
    def load_inline(original: Any, *args: Any, **kwargs: Any) -> Any:
        given = inspect.signature(original).bind(*args, **kwargs)
        if sources := given.arguments.get("cuda_sources"):
            given.arguments["cuda_sources"] = list(map(with_lines, [sources] if isinstance(sources, str) else sources))
        return original(*given.args, **given.kwargs)
