//! Draws the headline figures as bars.

use std::fmt::Write;

use crate::report::{Chart, figure};

const LEFT: f64 = 250.0;
const LONGEST: f64 = 370.0;
const ROW: f64 = 22.0;

pub fn svg(charts: &[Chart]) -> String {
    let (mut body, mut y) = (String::new(), 0.0);
    for Chart { title, bars } in charts {
        y += ROW * 1.5;
        let _ = writeln!(body, r#"<text x="16" y="{y}" font-weight="bold">{title}</text>"#);
        let highest = bars.iter().map(|(_, value)| *value).fold(f64::MIN_POSITIVE, f64::max);
        for (name, value) in bars {
            y += ROW;
            let colour = if name.starts_with("Remit") { "#1d4ed8" } else { "#a3a3a3" };
            let (width, top, text) = (LONGEST * value / highest, y - 12.0, figure(*value));
            let _ = writeln!(body, r#"<text x="{}" y="{y}" text-anchor="end">{name}</text>"#, LEFT - 10.0);
            let _ = writeln!(body, r#"<rect x="{LEFT}" y="{top}" width="{width:.1}" height="15" fill="{colour}"/>"#);
            let _ = writeln!(body, r#"<text x="{:.1}" y="{y}">{text}</text>"#, LEFT + width + 6.0);
        }
    }
    let height = y + ROW;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"0 0 690 {height}\" font-family=\"sans-serif\" \
         font-size=\"12\" fill=\"#333\">\n<title>Remit beside its peers</title>\n\
         <rect width=\"690\" height=\"{height}\" fill=\"white\"/>\n{body}</svg>\n"
    )
}
