"""What the processor can do."""

import re
from pathlib import Path


def processor_features() -> str:
    """As Linux lists them; elsewhere, none."""
    cpu = Path("/proc/cpuinfo")
    found = re.search(r"^(flags|Features).*", cpu.read_text(), re.M) if cpu.exists() else None
    return found[0] if found else ""


def has_bfloat16() -> bool:
    """Matrix products in bfloat16 are faster where it is native, and far slower elsewhere."""
    return "_bf16" in processor_features()
