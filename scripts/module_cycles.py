"""Fails if the modules of a crate depend on each other in a circle.

Usage: python scripts/module_cycles.py [--edges] ROOT...

Each ROOT is a crate's lib.rs or main.rs. A file depends on the file that defines each thing that it names, however
that thing is re-exported, and on the file of each method that it plainly calls. A folder counts as one module among its
siblings, so two folders that need each other fail too. Test code and re-exports are not dependencies.

With --edges, it prints every dependency between files. It needs `pip install networkx tree-sitter tree-sitter-rust`.
"""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path

import networkx
import tree_sitter_rust
from tree_sitter import Language, Node, Parser

Names = tuple[str, ...]
PARSER = Parser(Language(tree_sitter_rust.language()))
PATH = re.compile(r"(?<![\w:.])\w+(?:::\w+)*")


@dataclass
class Module:
    file: Path
    children: set[str] = field(default_factory=set)
    items: set[str] = field(default_factory=set)
    imports: dict[str, Names] = field(default_factory=dict)
    globs: list[Names] = field(default_factory=list)
    # Paths that it imports for its own use.
    used: list[Names] = field(default_factory=list)
    # The inherent methods that it defines, each with its type.
    methods: list[tuple[str, str]] = field(default_factory=list)
    implemented: set[str] = field(default_factory=set)
    # Its code without comments, strings, imports and tests.
    code: str = ""


Crate = dict[Names, Module]


def text(node: Node | None) -> str:
    return node.text.decode() if node and node.text else ""


def use_paths(node: Node, prefix: Names = ()) -> Iterator[tuple[str, Names]]:
    """Each name that a `use` brings in, with its path. A glob's name is `*`."""
    if node.type == "use_list":
        for child in node.named_children:
            yield from use_paths(child, prefix)
    elif node.type == "scoped_use_list":
        yield from use_paths(node.named_children[-1], prefix + tuple(text(node.child_by_field_name("path")).split("::")))
    elif not node.is_extra:
        spelled, _, alias = text(node).partition(" as ")
        path = prefix + tuple(spelled.split("::"))
        if path[-1] == "*":
            yield "*", path[:-1]
        else:
            path = path[:-1] if path[-1] == "self" else path
            yield alias or path[-1], path


def without_tests(parent: Node) -> Iterator[Node]:
    is_test = False
    for node in parent.children:
        if node.type == "attribute_item":
            is_test |= text(node).startswith(("#[cfg(test", "#[cfg(all(test"))
        if not is_test and not node.is_extra:
            yield node
        is_test &= node.type == "attribute_item" or node.is_extra


def tokens(node: Node, module: Module) -> Iterator[str]:
    """The words and signs of the code. Imports are noted on the way."""
    if node.type == "use_declaration":
        is_export = node.children[0].type == "visibility_modifier"
        for name, path in use_paths(node.named_children[-1]):
            if name == "*":
                module.globs.append(path)
            else:
                module.imports[name] = path
                module.used += [] if is_export else [path]
    elif node.type.endswith("string_literal") or node.type == "visibility_modifier":
        return
    elif node.children:
        for child in without_tests(node):
            yield from tokens(child, module)
    else:
        yield text(node).removeprefix("$")


def read(file: Path, path: Names, crate: Crate) -> None:
    module = crate[path] = Module(file)
    folder = file.parent if file.name in ("lib.rs", "main.rs", "mod.rs") else file.with_suffix("")
    words: list[str] = []
    for node in without_tests(PARSER.parse(file.read_bytes()).root_node):
        name, body = text(node.child_by_field_name("name")), node.child_by_field_name("body")
        if node.type == "mod_item" and not body:
            module.children.add(name)
            flat = folder / f"{name}.rs"
            read(flat if flat.exists() else folder / name / "mod.rs", (*path, name), crate)
            continue
        words += tokens(node, module)
        module.items |= {name} if name else declared_by_macro(node) - module.imports.keys()
        if node.type == "impl_item" and body:
            owner = text(node.child_by_field_name("type")).partition("<")[0].rpartition("::")[2]
            module.implemented.add(owner)
            if not node.child_by_field_name("trait"):
                names = (text(item.child_by_field_name("name")) for item in without_tests(body))
                module.methods += [(owner, method) for method in names if method]
    module.code = re.sub(r" ?(::|\.) ?", r"\1", " ".join(words))


def declared_by_macro(node: Node) -> set[str]:
    """The names that look like declarations in a macro's input, since macros are not expanded."""
    source = text(node) if node.type in ("macro_invocation", "expression_statement") else ""
    return set(re.findall(r"\b(?:struct|enum) (\w+)", source) + re.findall(r"\b([A-Z]\w+) \{", source))


def find(crate: Crate, home: Names, name: str, seen: frozenset[tuple[Names, str]]) -> tuple[Names, bool] | None:
    """Where `name`, as `home` sees it, is defined, and whether it is itself a module."""
    module = crate[home]
    if (home, name) in seen:
        return None
    seen |= {(home, name)}
    if name in module.children:
        return (*home, name), True
    if name in module.items:
        return home, False
    if name in module.imports:
        return resolve(crate, home, module.imports[name], seen)
    sources = (resolve(crate, home, glob, seen) for glob in module.globs)
    found = (find(crate, source[0], name, seen) for source in sources if source and source[1])
    return next(filter(None, found), None)


def resolve(
    crate: Crate, home: Names, path: Names, seen: frozenset[tuple[Names, str]] = frozenset()
) -> tuple[Names, bool] | None:
    for index, name in enumerate(path):
        if name in ("crate", "super", "self"):
            home = {"crate": (), "super": home[:-1], "self": home}[name]
            continue
        found = find(crate, home, name, seen)
        if not found:
            # A macro may have made the item. A first name that is unknown is another crate's, or a variable.
            return (home, False) if index else None
        home, is_module = found
        if not is_module:
            return found
    return home, True


def dependencies(crate: Crate) -> Iterator[tuple[Names, Names, str]]:
    """Each module, a module that it needs, and what for."""
    for home, module in crate.items():
        spelled = {tuple(path.split("::")) for path in PATH.findall(module.code)}
        # A lone lower-case word may be a variable.
        for path in module.used + [path for path in spelled if len(path) > 1 or path[0][0].isupper()]:
            found = resolve(crate, home, path)
            if found and not found[1]:
                yield home, found[0], next((name for name in path if name[0].isupper()), path[-1])
        for name in set(re.findall(r"(?<![\w:.])(?<!fn )([a-z_]\w*) [(!]", module.code)):
            if (found := resolve(crate, home, (name,))) and not found[1]:
                yield home, found[0], name
    yield from method_calls(crate)


def method_calls(crate: Crate) -> Iterator[tuple[Names, Names, str]]:
    """A method that is defined away from its type needs no import, so its callers are found by their receivers."""
    for definer, module in crate.items():
        for owner, method in module.methods:
            if owner in module.items:
                continue
            variable = re.sub(r"(?<!^)(?=[A-Z])", "_", owner).lower()
            for home, caller in crate.items():
                same_type = resolve(crate, home, (owner,)) == resolve(crate, definer, (owner,))
                receivers = [f"{variable}.", f"{owner}::"]
                receivers += ["self.", "Self::"] if same_type and owner in caller.implemented else []
                if any(f"{receiver}{method} (" in caller.code for receiver in receivers):
                    yield home, definer, f"{owner}::{method}"


def cycles(crate: Crate) -> Iterator[str]:
    graph: networkx.DiGraph[tuple[Names, Names]] = networkx.DiGraph()
    reasons: dict[tuple[Names, Names], set[str]] = defaultdict(set)
    for user, used, what in dependencies(crate):
        if user == used:
            continue
        common = next((at for at, pair in enumerate(zip(user, used)) if pair[0] != pair[1]), min(len(user), len(used)))
        # Within their closest common module, each is that module's own file or one of its children.
        graph.add_edge((user[:common], user[: common + 1]), (used[:common], used[: common + 1]))
        reasons[user[: common + 1], used[: common + 1]].add(f"{crate[user].file.name} uses {what}")
    for members in networkx.strongly_connected_components(graph):
        if len(members) > 1:
            shortest = min(networkx.simple_cycles(graph.subgraph(members), length_bound=4), key=len, default=None)
            circle = [name for _, name in shortest or [edge[0] for edge in networkx.find_cycle(graph.subgraph(members))]]
            lines = [f"These modules form a cycle: {', '.join(sorted(str(crate[name].file) for _, name in members))}"]
            for pair in pairwise([*circle, circle[0]]):
                lines.append(f"  {crate[pair[0]].file} -> {crate[pair[1]].file}: {'; '.join(sorted(reasons[pair])[:6])}")
            yield "\n".join(lines)


def main(arguments: list[str]) -> int:
    found: list[str] = []
    for root in (Path(argument) for argument in arguments if argument != "--edges"):
        crate: Crate = {}
        read(root, (), crate)
        found += cycles(crate)
        if "--edges" in arguments:
            for user, used, what in sorted(edge for edge in set(dependencies(crate)) if edge[0] != edge[1]):
                print(f"{crate[user].file} -> {crate[used].file}: {what}")
    sys.stdout.writelines(f"{cycle}\n\n" for cycle in found)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
