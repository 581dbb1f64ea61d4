//! The figures, printed as Markdown tables.

use std::time::Duration;

/// Samples, in microseconds where they are times.
#[derive(Default)]
pub struct Times(pub Vec<f64>);

impl Times {
    pub fn add(&mut self, time: Duration) {
        self.0.push(time.as_secs_f64() * 1e6);
    }

    pub fn p50(&self) -> f64 {
        self.quantile(0.5)
    }

    pub fn p99(&self) -> f64 {
        self.quantile(0.99)
    }

    pub fn quantile(&self, share: f64) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort_by(f64::total_cmp);
        sorted[((sorted.len() - 1) as f64 * share).round() as usize]
    }
}

#[derive(Default)]
pub struct Report {
    targets: Vec<[String; 4]>,
    pub charts: Vec<Chart>,
}

/// Figures for the plot, each with its label.
pub struct Chart {
    pub title: &'static str,
    pub bars: Vec<(&'static str, f64)>,
}

impl Report {
    pub fn latencies<'a>(&self, title: &str, rows: impl Iterator<Item = (&'static str, &'a Times)>) {
        let row = |(name, times): (&str, &Times)| [name.into(), figure(times.p50()), figure(times.p99())];
        table([title, "p50, µs", "p99, µs"], rows.map(row));
    }

    pub fn at_least(&mut self, what: impl Into<String>, measured: f64, target: f64) {
        self.judge(what.into(), measured, format!("at least {target}"), measured >= target);
    }

    pub fn at_most(&mut self, what: impl Into<String>, measured: f64, target: f64) {
        self.judge(what.into(), measured, format!("at most {target}"), measured <= target);
    }

    pub fn print_targets(&self) {
        table(["Target", "Measured", "Wanted", "Met"], self.targets.iter().cloned());
    }

    fn judge(&mut self, what: String, measured: f64, wanted: String, is_met: bool) {
        self.targets.push([what, figure(measured), wanted, if is_met { "yes" } else { "**no**" }.into()]);
    }
}

pub fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) {
    println!("\n| {} |\n|{}", heading.join(" | "), "---|".repeat(N));
    rows.for_each(|row| println!("| {} |", row.join(" | ")));
}

/// To about three digits.
pub fn figure(value: f64) -> String {
    match value.abs() {
        ..10.0 => format!("{value:.2}"),
        ..100.0 => format!("{value:.1}"),
        ..1000.0 => format!("{value:.0}"),
        _ => {
            let tens = (value / 10.0).round() as i64;
            format!("{},{:02}0", tens / 100, tens.abs() % 100)
        }
    }
}
