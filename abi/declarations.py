"""Reads what the public headers declare, as facts of one line each.

abidiff sees no macro, no type that the functions leave unmentioned, and no swap of two parameters
of one type. These facts do.
"""

import os
import re
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

UNFROZEN = {"CUVIS_CUDA_VERSION_MINOR", "CUVIS_CUDA_VERSION_PATCH"}
ATTRIBUTE = '__attribute__((visibility("default")))'


class Headers:
    def __init__(self, folder: Path) -> None:
        self.folder = Path(folder).resolve()
        self.macros: list[str] = []
        self.enumerators: list[tuple[str, str]] = []  # (enum, name)
        self.structs: dict[str, list[tuple[str, str]]] = {}  # name: [(field, its declaration)]
        self.typedefs: list[str] = []
        self.functions: dict[str, str] = {}  # name: prototype
        code = []
        for line in self._own_lines():
            if line.startswith("#define "):
                self.macros.append(" ".join(line.split()[1:]))
            else:
                code.append(line)
        for declaration in re.findall(r"((?:[^;{]|\{[^}]*\})+);", " ".join(code)):
            self._read(tidy(declaration))

    def facts(self) -> list[str]:
        return (
            [f"macro {macro}" for macro in sorted(self.macros)]
            + self._measure()
            + self.typedefs
            + [f"function {self.functions[name]}" for name in sorted(self.functions)]
        )

    def _compile(self, *arguments: str | Path) -> str:
        command = [os.environ.get("CC", "cc"), "-std=c99", f"-I{self.folder}", *arguments]
        return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout

    def _own_lines(self) -> Iterator[str]:
        is_own = False
        for line in self._compile("-E", "-dD", self.folder / "cuvis_cuda.h").splitlines():
            if marker := re.match(r'# \d+ "(.*)"', line):
                is_own = Path(marker[1]).is_relative_to(self.folder)
            elif is_own:
                yield line

    def _read(self, declaration: str) -> None:
        if match := re.fullmatch(r"enum ?(\w*) \{(.*)\}", declaration):
            names = re.findall(r"(?:^|,) ?(\w+)", match[2])
            self.enumerators += [(match[1], name) for name in names if name not in UNFROZEN]
        elif match := re.fullmatch(r"(typedef )?struct (\w+) \{(.*); \} ?(\w*)", declaration):
            fields = [field.strip() for field in match[3].split(";")]
            self.structs[match[2]] = [(field_name(field), field) for field in fields]
            if match[1]:
                self.typedefs.append(f"typedef struct {match[2]} {match[4]}")
        elif declaration.startswith("typedef "):
            self.typedefs.append(declaration)
        elif match := re.fullmatch(r"[^{]*?(\w+)\([^{]*\)", declaration):
            self.functions[match[1]] = declaration
        else:
            raise SystemExit(f"abi/declarations.py cannot read this declaration: {declaration}")

    def _measure(self) -> list[str]:
        """Values, sizes and offsets, as the compiler works them out."""
        numbers = [(f"enum {f'{enum} {name}'.strip()} =", name) for enum, name in self.enumerators]
        for name, fields in self.structs.items():
            numbers.append((f"struct {name} has size", f"sizeof(struct {name})"))
            for field, declaration in fields:
                offset = f"offsetof(struct {name}, {field})"
                numbers.append((f"field {name}: {declaration} at", offset))
        prints = [f'printf("{label} %lld\\n", (long long){value});' for label, value in numbers]
        includes = [f"#include <{header}>" for header in ("stddef.h", "stdio.h", "cuvis_cuda.h")]
        with tempfile.TemporaryDirectory() as folder:
            source, program = Path(folder, "measure.c"), Path(folder, "measure")
            source.write_text("\n".join([*includes, "int main(void) {", *prints, "}\n"]))
            self._compile(source, "-o", program)
            return subprocess.check_output([program], text=True).splitlines()


def tidy(declaration: str) -> str:
    """One spelling, wherever the lines were broken."""
    return " ".join(declaration.replace(ATTRIBUTE, "").split()).replace("( ", "(")


def field_name(declaration: str) -> str:
    if match := re.fullmatch(r"[\w *]*?(\w+)(\[[^]]*\])*", declaration):
        return match[1]
    raise SystemExit(f"abi/declarations.py cannot read this field: {declaration}")


def sizes(facts: list[str]) -> dict[str, int]:
    matches = (re.fullmatch(r"struct (\w+) has size (\d+)", fact) for fact in facts)
    return {match[1]: int(match[2]) for match in matches if match}


def growable(facts: list[str]) -> list[str]:
    matches = (re.fullmatch(r"field (\w+): uint64_t struct_size at 0", fact) for fact in facts)
    return [match[1] for match in matches if match]


def breaks(old: list[str], new: list[str]) -> list[str]:
    """The differences between two lists of facts that would break a program built with the old."""
    old_sizes = sizes(old)
    may_change = {f"struct {name} has size {old_sizes[name]}" for name in growable(old)}
    found = [f"gone or changed: {fact}" for fact in old if fact not in {*new, *may_change}]
    for fact in new:
        match = re.fullmatch(r"field (\w+): .* at (\d+)", fact)
        # An older program leaves its padding undefined, yet counts it in struct_size.
        if match and fact not in old and int(match[2]) < old_sizes.get(match[1], 0):
            found.append(f"new within the old size: {fact}")
    return found
