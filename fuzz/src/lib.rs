//! What the fuzz targets share. `docs/testing.md` says how to run them.

pub mod globs;
pub mod numbers;
pub mod probe;
pub mod record;

/// Cuts an input into lines. The last takes all that is left, line breaks too.
pub fn fields<const N: usize>(input: &[u8]) -> Option<[&str; N]> {
    let fields: Vec<&str> = str::from_utf8(input).ok()?.splitn(N, '\n').collect();
    fields.try_into().ok()
}

/// Any text as a YAML string.
pub fn quoted(text: &str) -> String {
    let escaped = |c: char| match c {
        ' '..='~' if c != '"' && c != '\\' => c.to_string(),
        _ => format!("\\U{:08x}", u32::from(c)),
    };
    format!("\"{}\"", text.chars().map(escaped).collect::<String>())
}

/// The gate catches the shell parser's panics, and libFuzzer would stop at the first. One that escapes still stops it.
pub fn let_the_gate_catch_panics() {
    let abort = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !panic.location().is_some_and(|place| place.file().contains("brush-parser")) {
            abort(panic);
        }
    }));
}
