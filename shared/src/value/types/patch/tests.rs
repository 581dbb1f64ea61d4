use super::*;

fn shown(patch: &str) -> String {
    match changes(patch) {
        Ok(changes) => changes.iter().map(|(change, name)| format!("{change:?} {name}")).collect::<Vec<_>>().join(", "),
        Err(fault) => fault.into(),
    }
}

fn enveloped(body: &str) -> String {
    format!("*** Begin Patch\n{body}\n*** End Patch\n")
}

#[test]
fn an_envelope_names_what_it_adds_updates_moves_and_deletes() {
    for (body, expected) in [
        ("*** Add File: a b.txt\n+*** Delete File: content", "Write a b.txt"),
        ("*** Update File: a\n@@\n-x\n+y\n*** End of File\n*** Delete File: /b", "Write a, Delete /b"),
        ("*** Update File: .env\n*** Move to: notes\n@@\n+y", "Read .env, Write .env, Write notes, Delete .env"),
        ("*** Environment ID: remote\n*** Add File: a\r\n+x\r", "Write a"),
        ("*** Update File: a\n@@\n *** Delete File: context\n--- removed\n+++ added\n@@", "Write a"),
    ] {
        assert_eq!(shown(&enveloped(body)), expected, "{body}");
    }
}

#[test]
fn a_header_counts_if_any_host_would_take_it() {
    for (patch, expected) in [
        (enveloped("*** Add File: a\n+x\n  *** Delete File: b"), "Write a, Delete b"),
        (enveloped("*** Update File: a\n+x\n*** Add File: b\n+x\n *** Delete File: c"), "Write a, Write b, Delete c"),
        (enveloped("junk\n*** Delete File:b"), "Delete b"),
        (format!("cat <<'EOF'\n{}EOF", enveloped("*** Delete File: b")), "Delete b"),
        (enveloped("*** Add File: a\n+x") + &enveloped("*** Delete File: b"), "Write a, Delete b"),
    ] {
        assert_eq!(shown(&patch), expected, "{patch}");
    }
}

#[test]
fn a_diff_names_its_files_as_git_and_patch_would() {
    for (patch, expected) in [
        ("Subject: x\n---\n a | 1 +\n--- a/src/a\n+++ b/src/a\n@@ -1 +1 @@\n-x\n+y\n-- \n2.50\n", "Write src/a"),
        (
            "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+x\n--- a/old\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n",
            "Write new, Delete old",
        ),
        ("--- old/x\t2026-01-01\n+++ x\t2026-01-02\n@@ -1 +1 @@\n-x\n+y\n", "Write old/x, Write x"),
        ("diff --git a/my run b/my run\nold mode 100644\nnew mode 100755\n", "Write my run"),
        ("diff --git a/e b/e\ndeleted file mode 100644\n", "Write e, Delete e"),
        ("diff --git a/x b/y\nrename from x\nrename to y\n", "Read x, Write y, Delete x"),
        ("diff --git a/.env b/y\ncopy from .env\ncopy to y\n", "Read .env, Write y"),
        ("diff --git \"a/caf\\303\\251\" \"b/caf\\303\\251\"\nnew file mode 100644\n", "Write café"),
        ("--- a/x\n+++ b/x\n@@ -1,2 +1,2 @@\n--- a comment\n+++ y\n *** z\n", "Write x"),
        // The first hunk claims more lines than it has.
        ("--- a/x\n+++ b/x\n@@ -1,9 +1,9 @@\n+y\n--- a/z\n+++ b/z\n@@ -1 +1 @@\n+y\n", "Write x, Write z"),
    ] {
        assert_eq!(shown(patch), expected, "{patch}");
    }
}

#[test]
fn what_could_change_other_files_than_it_seems_to_is_refused() {
    let diff = "--- a/x\n+++ b/x\n@@ -1 +1 @@\n-x\n+y\n";
    let many: String = (0..=MAX_CHANGES).map(|number| format!("*** Delete File: {number}\n")).collect();
    for (patch, fault) in [
        ("rm -r src".into(), "must be a patch"),
        (enveloped(""), "1 to 4096 files"),
        (enveloped(&many), "1 to 4096 files"),
        (enveloped("*** Add File:  /etc/hosts"), "no blanks"),
        (enveloped("*** Add File: a\rb"), "no control character"),
        (enveloped("*** Move to: a"), "before `*** Move to:`"),
        (enveloped("*** Add File: a\n+x") + diff, "not both"),
        (format!("{diff}  --- a/z\n  +++ b/z\n  @@ -1 +1 @@\n"), "before each file's hunks"),
        (format!("{diff}*** z\n--- z\n***************\n"), "before each file's hunks"),
        (format!("{diff}+++ b/z\n@@ -1 +1 @@\n"), "before each file's hunks"),
        ("diff --git a/x b/y\nrename from \"x\n".into(), "as git does"),
    ] {
        assert!(shown(&patch).contains(fault), "{patch}: {}", shown(&patch));
    }
}

#[test]
fn its_files_are_judged_as_paths() {
    let links = Json::parse(r#"{"notes": "/state/key"}"#).unwrap();
    let place = Place { session_cwd: Some("/app"), links: Some(&links), ..Place::default() };
    let mut patterns = Vec::new();
    PatchType::add_pattern(&mut patterns, "src").unwrap();
    let protected = Protected { paths: vec!["/state".into()] };
    for (names, in_src, reaches) in [
        (["src/a", "src/[id].ts"], Truth::Yes, false),
        (["src/a", "b"], Truth::Unknown, false),
        (["a", "src/../../state/key"], Truth::No, true),
        (["a", "notes"], Truth::No, true),
    ] {
        let text = enveloped(&names.map(|name| format!("*** Delete File: {name}")).join("\n"));
        let patch = PatchType::read(&text.as_str().into(), &place).unwrap();
        assert_eq!(PatchType::judge(&patterns, &patch, ValueUse { place: &place, recursive: false }), in_src, "{text}");
        assert_eq!(PatchType::reaches(&patch, &protected, false), reaches, "{text}");
        assert_eq!(patch_paths(&text).unwrap().len(), 2);
    }
}
