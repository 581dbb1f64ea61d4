//! Standard output: lines and tables for people, and JSON for programs.

use std::fmt::{Display, Write as _};
use std::io::{self, Write};

use clap::Args;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use remit_shared::time::Timestamp;
use remit_shared::visible::Visible;
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::failure::{CliResult, Failure};

#[derive(Args, Clone, Copy)]
pub struct Format {
    /// Print JSON, for scripts
    #[arg(long)]
    pub json: bool,
}

impl Format {
    /// Prints `value` as JSON, or else has `for_people` print it.
    pub fn print<T: Serialize>(self, value: &T, for_people: impl FnOnce(&T) -> CliResult) -> CliResult {
        if self.json { json(value) } else { for_people(value) }
    }
}

/// Prints one line. Whatever it holds, it cannot become two or steer the terminal.
pub fn line(text: impl Display) -> CliResult {
    Ok(writeln!(io::stdout(), "{}", Visible(text))?)
}

/// Prints a line of JSON in plain ASCII, which reads the same to a program and is as safe on a terminal.
pub fn json(value: &impl Serialize) -> CliResult {
    Ok(writeln!(io::stdout(), "{}", ascii_json(value)?)?)
}

/// The line that [`json`] prints.
pub fn ascii_json(value: &impl Serialize) -> Result<String, Failure> {
    let mut text = String::new();
    for unit in serde_json::to_string(value).map_err(Failure::new)?.encode_utf16() {
        match u8::try_from(unit) {
            Ok(byte @ ..0x7f) => text.push(byte.into()),
            _ => _ = write!(text, "\\u{unit:04x}"),
        }
    }
    Ok(text)
}

/// Prints rows in aligned columns.
pub fn table<const N: usize>(heading: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> CliResult {
    let rows = rows.into_iter().map(|row| row.map(|cell| Visible(cell).to_string()));
    let rows: Vec<[String; N]> = std::iter::once(heading.map(String::from)).chain(rows).collect();
    let mut widths = [0; N];
    for row in &rows {
        widths.iter_mut().zip(row).for_each(|(width, cell)| *width = cell.width().max(*width));
    }
    rows.iter().try_for_each(|row| {
        let padded =
            row.iter().zip(widths).map(|(cell, width)| format!("{cell}{}", " ".repeat(width + 2 - cell.width())));
        line(padded.collect::<String>().trim_end())
    })
}

/// A bar on standard error, which shows only on a terminal.
pub fn progress(doing: &'static str, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg} {wide_bar} {percent}% {eta}");
    let bar = ProgressBar::new(total).with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()));
    bar.with_message(doing).with_finish(ProgressFinish::AndClear)
}

/// "1 call", "2 calls".
pub fn count(number: impl TryInto<u64>, noun: &str) -> String {
    let number = number.try_into().unwrap_or(u64::MAX);
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// In the local time zone, to the second.
pub fn local_time(at: Timestamp) -> String {
    let time = jiff::Timestamp::from_microsecond(at.0.cast_signed()).unwrap_or_default();
    time.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%F %T").to_string()
}
