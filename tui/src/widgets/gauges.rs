//! Budgets as bars.

use remit_shared::protocol::Gauge;

use super::{Page, Phrase, dim, plain, styled, theme};

const BAR_WIDTHS: (usize, usize) = (6, 20);

/// One line each, in columns.
pub fn write(page: &mut Page, gauges: &[Gauge]) {
    // The mark says something only where there is a choice.
    let contested = |gauge: &Gauge| gauges.iter().filter(|other| other.meter == gauge.meter).count() > 1;
    let owner = |gauge: &Gauge| {
        let mark = (gauge.tightest && contested(gauge)).then(|| styled(" ◀ tightest", theme::STRONG));
        let which = if gauge.cost.is_some() { "this" } else { "latest" };
        let pool = (!gauge.by.is_empty()).then(|| dim(format!(", {which} {}", gauge.by.join(" and "))));
        dim(&gauge.owner).then(gauge.lasting.then(|| dim(", lasting"))).then(pool).then(mark)
    };
    let widest = |part: &dyn Fn(&Gauge) -> Phrase| gauges.iter().map(|gauge| part(gauge).width()).max().unwrap_or(0);
    let (meters, sums) = (widest(&|gauge| plain(&gauge.meter)) + 1, widest(&figures) + 1);
    let bar_width = page.width().saturating_sub(meters + sums + widest(&owner) + 1).clamp(BAR_WIDTHS.0, BAR_WIDTHS.1);
    for gauge in gauges {
        let lead = plain(&gauge.meter).fitted(meters).then(bar(gauge, bar_width)).plain(" ");
        page.hanging(lead, figures(gauge).fitted(sums).then(owner(gauge)));
    }
}

/// The budget with the least share left, in a few cells.
pub fn fullest(gauges: &[Gauge]) -> Option<Phrase> {
    let share = |gauge: &Gauge| gauge.spent.share_of(gauge.limit);
    let gauge = gauges.iter().max_by(|left, right| share(left).total_cmp(&share(right)))?;
    Some(plain(&gauge.meter).plain(" ").then(bar(gauge, 10)).plain(" ").then(figures(gauge)))
}

fn figures(gauge: &Gauge) -> Phrase {
    let cost = gauge.cost.map(|cost| styled(format!(" + {cost}"), theme::HELD.bold()));
    plain(gauge.spent).then(cost).dim(" of ").plain(gauge.limit).then(gauge.per.map(|per| dim(format!("/{per}"))))
}

fn bar(gauge: &Gauge, width: usize) -> Phrase {
    let share = gauge.spent.share_of(gauge.limit);
    let share_after = (gauge.spent + gauge.cost.unwrap_or_default()).share_of(gauge.limit);
    // Rounding must show neither something as nothing, nor nearly all as all.
    let cells = |share: f64| match share {
        1.0.. => width,
        _ => ((share * width as f64).ceil() as usize).min(width - 1),
    };
    let (spent, after) = (cells(share), cells(share_after));
    let style = match share {
        0.9.. => theme::BAD,
        0.7.. => theme::HELD,
        _ => theme::GOOD,
    };
    styled("■".repeat(spent), style)
        .styled("□".repeat(after.saturating_sub(spent)), theme::HELD)
        .dim("·".repeat(width.saturating_sub(after)))
}
