"""Graphs of plug-ins, helpers and numbered BLAS libraries, and steps over them for programs/graph/driver.c."""

import os
import subprocess
from pathlib import Path

SOURCES = Path(__file__).parent / "programs/graph"
NARROW, WIDE = "int", "long"
# The integers of each BLAS, by the number that it answers with.
INTEGERS = {1: NARROW, 2: WIDE, 3: NARROW}


def cc(*arguments):
    subprocess.run(["cc", *map(str, arguments)], check=True)


class Graph:
    """Libraries in `folder`. Their object files go in `objects`, which graphs can share."""

    def __init__(self, folder, objects):
        self.folder, self.objects, self.needed = folder, objects, {}

    def path(self, name):
        return self.folder / f"lib{name}.so"

    def link(self, name, source, needed, compiling, linking=()):
        compiled = self.objects / f"{source}{''.join(compiling)}.o"
        if not compiled.exists():
            cc("-c", "-fPIC", "-O2", *compiling, SOURCES / source, "-o", compiled)
        search = [f"-L{self.folder}", f"-Wl,--no-as-needed,-rpath,{self.folder}"]
        cc("-shared", compiled, *search, *(f"-l{other}" for other in needed), *linking, "-o", self.path(name))
        self.needed[name] = needed

    def add_blas(self, number, *compiling, version=None, binding="lazy"):
        linking = [f"-Wl,-z,{binding},-soname,libblas{number}.so"]
        if version:
            (self.folder / version).write_text(version + " { global: *; };")
            linking.append(f"-Wl,--version-script,{self.folder / version}")
        defines = [f"-DNUMBER={number}", f"-DBLAS_INT={INTEGERS[number]}"]
        self.link(f"blas{number}", "blas.c", [], [*defines, *compiling], linking)

    def add_caller(self, name, *needed, binding="lazy", plt=True):
        """Without a PLT, imports are bound at load whatever the mode of dlopen."""
        compiling = [f"-DNAME={name}", "-fplt" if plt else "-fno-plt"]
        self.link(name, "caller.c", needed, compiling, [f"-Wl,-z,{binding}"])

    def scope(self, name):
        return {name}.union(*map(self.scope, self.needed[name]))

    def open(self, name, mode=os.RTLD_NOW):
        return "open", self.path(name), mode

    def close(self, name):
        return "close", self.path(name), "-"

    def call(self, root, caller=None, function="dot"):
        return "call", self.path(root), f"{caller or root}_{function}"


def is_blas(name):
    return name.startswith("blas")


def fill_at_random(graph, random):
    """Three BLAS libraries, four helpers that may have none, and four plug-ins that all have one in scope."""

    def binding():
        return random.choice(["lazy", "lazy", "now"])

    for number in INTEGERS:
        graph.add_blas(number, version=random.choice([None, None, "V1"]), binding=binding())
    libraries, helpers = [*graph.needed], []
    for name in [f"{kind}{number}" for kind in ["helper", "plugin"] for number in range(4)]:
        is_helper = name.startswith("helper")
        needed = random.sample(helpers, min(len(helpers), random.randint(0 if is_helper else 1, 2)))
        has_blas = any(is_blas(other) for helper in needed for other in graph.scope(helper))
        needed += random.sample(libraries, random.choice([0, 1, 1, 2] if is_helper or has_blas else [1, 2]))
        random.shuffle(needed)
        graph.add_caller(name, *needed, binding=binding(), plt=random.random() < 0.8)
        if is_helper:
            helpers.append(name)


def random_steps(graph, random, count=40):
    """A root that was opened lazily is closed only together with all the others: see docs/binding.md, Limits."""
    roots = [name for name in graph.needed if any(map(is_blas, graph.scope(name)))]
    steps, opened = [], []
    while len(steps) < count:
        action = random.choices(["open", "close", "close all", "call"], [12, 8, 1, 20])[0] if opened else "open"
        if action == "open":
            root, binding = random.choice(roots), random.choice([os.RTLD_NOW, os.RTLD_LAZY])
            visibility = random.choices([os.RTLD_LOCAL, os.RTLD_GLOBAL, os.RTLD_DEEPBIND], [15, 4, 1])[0]
            steps.append(graph.open(root, binding | visibility))
            opened.append((root, binding))
            continue
        root, _ = random.choice(opened)
        if action == "close all":
            steps += [graph.close(name) for name, _ in random.sample(opened, len(opened))]
            opened.clear()
        elif action == "close" and (root, os.RTLD_LAZY) not in opened:
            steps.append(graph.close(root))
            opened.remove((root, os.RTLD_NOW))
        elif action == "call" and not is_blas(root):
            # After a dlclose, glibc's dlsym may miss the indirect dependencies of a library that was not a root.
            reachable = graph.scope(root) if root.startswith("plugin") else [root]
            caller = random.choice(sorted(name for name in reachable if not is_blas(name)))
            steps.append(graph.call(root, caller, random.choice(["dot", "nested"])))
    return steps
