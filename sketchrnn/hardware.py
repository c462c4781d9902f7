"""What the processor can do."""

from pathlib import Path


def has_bfloat16() -> bool:
    """Matrix products in bfloat16 are faster where it is native, and far slower elsewhere."""
    cpu = Path("/proc/cpuinfo")
    return cpu.exists() and "_bf16" in cpu.read_text()
