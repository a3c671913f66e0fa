"""What this computer offers."""

import os
import platform
import re
import sys
from pathlib import Path

_share: int | None = None


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, _share or cores)


def limit_cores(share: int) -> None:
    """For a worker that shares its machine with others. torch obeys it only if it is imported later."""
    global _share
    _share = share
    os.environ["OMP_NUM_THREADS"] = str(usable_cores())


def processor_name() -> str:
    linux = Path("/proc/cpuinfo")
    named = re.search(r"^model name\s*: (.+)$", linux.read_text(), re.MULTILINE) if linux.exists() else None
    return named[1] if named else platform.processor()


def device_name(device: str) -> str:
    torch = sys.modules.get("torch")
    on_gpu = torch and device.startswith("cuda") and torch.cuda.is_available()
    return f"{device} ({torch.cuda.get_device_name(device)})" if torch and on_gpu else device


def cache_folder() -> Path:
    import platformdirs

    return Path(os.environ.get("HARNESS_CACHE") or platformdirs.user_cache_dir("aerial-harness")).expanduser()
