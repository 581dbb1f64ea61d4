"""The search for module cycles finds each kind, and no false ones."""

import module_cycles
import pytest

CYCLES = {
    "imports": {"lib": "mod a; mod b;", "a": "use crate::b::B; pub struct A(B);", "b": "use super::a::A; pub struct B(A);"},
    "paths": {"lib": "mod a; mod b;", "a": "pub fn f() { crate::b::g() }", "b": "pub fn g() { vec![super::a::f()]; }"},
    "re-exports": {
        "lib": "mod a; mod b; pub use a::*; pub use b::B as C;",
        "a": "use crate::C; pub struct A(C);",
        "b": "use crate::A; pub struct B(A);",
    },
    "a glob": {"lib": "mod a; mod b;", "a": "use crate::b::*; pub fn f() { g() }", "b": "pub fn g() { crate::a::f() }"},
    "parent and child": {"lib": "mod a; struct Top(a::A);", "a": "pub struct A(super::Top);"},
    "folders": {
        "lib": "mod a; mod b;",
        "a/mod": "pub mod x; pub mod y;",
        "a/x": "pub struct X(crate::b::B);",
        "a/y": "pub struct Y;",
        "b": "pub struct B(crate::a::y::Y);",
    },
    "a method in another file": {
        "lib": "mod a; mod b;",
        "a": "pub struct A; impl A { fn f(&self) { self.g() } }",
        "b": "use crate::a::A; impl A { pub fn g(&self) {} }",
    },
}

SOUND = {
    "layers": {"lib": "mod a; mod b; pub use a::A;", "a": "pub struct A;", "b": "use crate::A; pub struct B(A);"},
    "tests, comments and strings": {
        "lib": "mod a; mod b;",
        "a": '/// [crate::b::B]\npub const A: &str = "crate::b::B";\n#[cfg(test)]\nmod tests { use crate::b::B; }',
        "b": "use crate::a::A; pub struct B;",
    },
}


def status(folder, files):
    for name, source in files.items():
        file = folder / f"{name}.rs"
        file.parent.mkdir(exist_ok=True)
        file.write_text(source)
    return module_cycles.main([str(folder / "lib.rs")])


@pytest.mark.parametrize("kind", CYCLES)
def test_a_cycle_fails(kind, tmp_path, capsys):
    assert status(tmp_path, CYCLES[kind]) == 1
    assert "form a cycle" in capsys.readouterr().out


@pytest.mark.parametrize("kind", SOUND)
def test_a_crate_without_one_passes(kind, tmp_path):
    assert status(tmp_path, SOUND[kind]) == 0
