"""Runs the named benchmarks, each as `module.function` or a whole `module`."""

import inspect
import sys
from importlib import import_module

MODULES = (
    "versus_magenta",
    "recognition",
    "drawing",
    "blind",
    "live",
    "inputs",
    "files",
    "search",
    "shapes",
    "million",
    "symbols",
    "pad",
    "everything",
)


def main(wanted: list[str]) -> None:
    ran = False
    for name in MODULES:
        if wanted and name not in (choice.split(".")[0] for choice in wanted):
            continue
        for function in import_module(f"benchmarks.{name}").BENCHMARKS:
            full_name = f"{name}.{function.__name__}"
            if not wanted:
                print(f"{full_name:<32}{inspect.getdoc(function).splitlines()[0]}")
            elif name in wanted or full_name in wanted:
                print(f"\n{full_name}", flush=True)
                function()
                ran = True
    if wanted and not ran:
        sys.exit("No benchmark has that name; run with none for the list.")


main(sys.argv[1:])
