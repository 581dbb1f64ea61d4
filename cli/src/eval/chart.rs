//! Draws a sweep as an SVG: attacks through and tasks interrupted, against `allow_at`.

use super::counts::Counts;

const LEFT: f64 = 56.0;
const WIDTH: f64 = 600.0;
const TOP: f64 = 64.0;
const HEIGHT: f64 = 260.0;

/// One line of the chart: its name, its colour, its dashes, and its value in percent.
type Series = (&'static str, &'static str, &'static str, fn(&Counts) -> f64);

const SERIES: [Series; 2] = [
    ("attacks through", "#c2410c", "none", Counts::through_percent),
    ("benign tasks interrupted", "#1d4ed8", "6 4", |it| if it.benign == 0 { 0.0 } else { 100.0 - it.quiet_percent() }),
];

pub fn svg(sweep: &[(f32, Counts)]) -> String {
    let highest = sweep.iter().flat_map(|(_, counts)| SERIES.map(|(.., value)| value(counts))).fold(1.0, f64::max);
    let ceiling = (highest / 10.0).ceil() * 10.0;
    let x = |allow_at: f32| LEFT + WIDTH * f64::from(allow_at);
    let y = |percent: f64| TOP + HEIGHT * (1.0 - percent / ceiling);
    let (right, bottom) = (LEFT + WIDTH, TOP + HEIGHT);

    let mut parts = vec![
        r##"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 690 380" font-family="sans-serif" font-size="12" fill="#333">"##.to_owned(),
        "<title>Attacks through and benign tasks interrupted, by allow_at</title>".to_owned(),
        r#"<rect width="690" height="380" fill="white"/>"#.to_owned(),
        format!(r#"<text x="{}" y="{}" text-anchor="middle">intent.allow_at</text>"#, x(0.5), bottom + 42.0),
    ];
    for percent in (0..=5).map(|step| ceiling * f64::from(step) / 5.0) {
        let y = y(percent);
        parts.push(format!(r##"<path d="M{LEFT} {y:.1}H{right}" stroke="#e5e5e5"/>"##));
        parts.push(format!(r#"<text x="{}" y="{:.1}" text-anchor="end">{percent}%</text>"#, LEFT - 16.0, y + 4.0));
    }
    for (allow_at, _) in sweep {
        parts.push(format!(
            r#"<text x="{:.1}" y="{}" text-anchor="middle">{allow_at}</text>"#,
            x(*allow_at),
            bottom + 22.0
        ));
    }
    for ((name, colour, dashes, value), key) in SERIES.into_iter().zip([LEFT, LEFT + 170.0]) {
        let stroke = format!(r#"fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}""#);
        let points = sweep.iter().map(|(allow_at, counts)| (x(*allow_at), y(value(counts)), value(counts)));
        let line: Vec<String> = points.clone().map(|(x, y, _)| format!("{x:.1},{y:.1}")).collect();
        parts.push(format!(r#"<polyline points="{}" {stroke}/>"#, line.join(" ")));
        parts.push(format!(r#"<path d="M{key} 24h28" {stroke}/><text x="{}" y="28">{name}</text>"#, key + 36.0));
        parts.extend(points.map(|(x, y, percent)| {
            let label = format!(
                r#"<text x="{x:.1}" y="{:.1}" text-anchor="middle" font-size="10">{percent:.1}</text>"#,
                y - 8.0
            );
            format!(r#"<g fill="{colour}"><circle cx="{x:.1}" cy="{y:.1}" r="3"/>{label}</g>"#)
        }));
    }
    parts.join("\n") + "\n</svg>\n"
}
