//! One step of a replay, laid out on the screen.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::protocol::{Explained, Finding};
use remit_shared::record::Decided;

use super::calls;
use crate::keys::{Command, key_for};
use crate::model::Model;
use crate::replayer::{GateState, Mark, Run};
use crate::views::parts::tree::Tree;
use crate::views::parts::{WIDE, agent, decision};
use crate::widgets::{Page, Panel, Phrase, Scroller, arguments, dim, findings, gauges, plain, styled, theme};

/// In fewer rows than this, a narrow screen leaves the tree out.
const MIN_HEIGHT_FOR_TREE: u16 = 17;

pub struct Frame<'a> {
    pub run: &'a Run,
    pub step: usize,
    pub state: Option<&'a GateState>,
    pub model: &'a Model,
}

impl Frame<'_> {
    /// Gives how many calls are in view.
    pub fn draw(&self, area: Rect, buffer: &mut Buffer) -> usize {
        let verdict_rows = Constraint::Length((area.height * 3 / 10).clamp(4, 10));
        let (list, verdicts) = if area.width >= WIDE {
            let [upper, lower] = area.layout(&Layout::vertical([Constraint::Fill(1), verdict_rows]));
            let [list, side] = upper.layout(&Layout::horizontal([Constraint::Percentage(56), Constraint::Fill(1)]));
            let [tree, usage] = side.layout(&Layout::vertical([Constraint::Fill(1); 2]));
            self.draw_tree(false, tree, buffer);
            self.draw_usage(usage, buffer);
            (list, lower)
        } else {
            let tree_rows =
                Constraint::Length(if area.height < MIN_HEIGHT_FOR_TREE { 0 } else { area.height * 3 / 10 });
            let [list, verdicts, tree] = area.layout(&Layout::vertical([Constraint::Fill(1), verdict_rows, tree_rows]));
            self.draw_tree(true, tree, buffer);
            (list, verdicts)
        };
        self.draw_verdicts(verdicts, buffer);
        self.draw_list(list, buffer)
    }

    pub fn timeline(&self, playing: bool, width: usize) -> Phrase {
        let total = self.run.calls.len().to_string();
        let place = plain(format!(" {:>digits$} of {total} ", self.step + 1, digits = total.len()));
        let sign = styled(if playing { " ▶ " } else { " ‖ " }, theme::REPLAY.bold());
        let room = width.saturating_sub(sign.width() + place.width());
        sign.then(calls::timeline(self.run, self.step, room)).then(place)
    }

    fn draw_list(&self, area: Rect, buffer: &mut Buffer) -> usize {
        let inside = Panel::inside(area);
        let (width, rows) = (inside.width.into(), usize::from(inside.height).saturating_sub(1));
        let top = self.step.saturating_sub(rows / 2).min(self.run.calls.len().saturating_sub(rows));
        let lines = (top..top + rows).filter_map(|step| {
            let row = calls::row(self.run, step, self.model, width)?;
            Some(if step == self.step { row.patched(theme::REPLAY_BAR) } else { row })
        });
        let marked = &self.run.marked;
        let place = marked.binary_search(&self.step).map(|at| dim(format!("change {} of {}", at + 1, marked.len())));
        let date = self.run.recording.call(self.step).map(|(event, _)| dim(self.model.date_and_time(event.at)));
        let panel = panel("Calls").aside(place.unwrap_or_default()).footer(date.unwrap_or_default());
        panel.draw([calls::titles(width)].into_iter().chain(lines), area, buffer);
        rows
    }

    fn draw_verdicts(&self, area: Rect, buffer: &mut Buffer) {
        let Some(((_, was), now)) = self.run.recording.call(self.step).zip(self.run.calls.get(self.step)) else {
            return;
        };
        let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
        let title = |word, verdict| Panel::new(styled(word, theme::STRONG).then(findings::verdict(verdict)));
        Scroller::default().draw(title("Was ", was.verdict).aside(dim("as recorded")), left, buffer, |page| {
            calls::write_outcome(page, was.verdict, &self.run.recording.outcome(self.step));
            calls::write_reasons(page, was.verdict, &recorded(was, &now.findings), self.model);
        });
        let (border, aside) = match now.mark {
            Some(Mark::Undetermined) => (theme::DIM, styled("undetermined", theme::AUDIT)),
            Some(_) => (theme::of(now.verdict), styled("changed", theme::STRONG)),
            None => (theme::DIM, dim("the same")),
        };
        Scroller::default().draw(title("Now ", now.verdict).border(border).aside(aside), right, buffer, |page| {
            calls::write_caveats(page, now.mark, was.verdict, now.verdict);
            calls::write_reasons(page, now.verdict, &now.findings, self.model);
        });
    }

    fn draw_tree(&self, with_gauge: bool, area: Rect, buffer: &mut Buffer) {
        let (inside, mut tree) = (Panel::inside(area), Tree::default());
        tree.show(self.state.map(|state| state.agent.agent.agent.clone()));
        // The column titles give way to the agents.
        let skipped = usize::from(with_gauge);
        let (lines, _) = tree.lines(self.model, inside.width.into(), usize::from(inside.height) + skipped);
        let gauge = self.state.filter(|_| with_gauge).and_then(|state| gauges::fullest(&state.agent.budgets));
        let panel =
            Panel::new(styled("Session", theme::STRONG)).aside(self.state_label()).footer(gauge.unwrap_or_default());
        panel.draw(lines.into_iter().skip(skipped), area, buffer);
    }

    fn draw_usage(&self, area: Rect, buffer: &mut Buffer) {
        let label = self.state.map(|state| styled(state.agent.agent.label(), theme::STRONG));
        let more = styled(key_for(Command::Open), theme::KEY).dim(" for all");
        Scroller::default().draw(Panel::new(label.unwrap_or_default()).aside(more), area, buffer, |page| {
            self.state.iter().for_each(|state| agent::write_usage(page, &state.agent, self.model));
        });
    }

    /// The state can lag behind the step, so it names its own.
    fn state_label(&self) -> Phrase {
        self.state.map(|state| dim(format!("after call {}", state.step + 1))).unwrap_or_default()
    }

    pub fn write_call(&self, page: &mut Page) {
        let Some(((event, was), now)) = self.run.recording.call(self.step).zip(self.run.calls.get(self.step)) else {
            return;
        };
        let agent = event.session.agent(was.agent);
        page.field("Agent", plain(&was.label).dim(format!(" {agent}, call {}", was.call)));
        page.section("Call", |page| {
            page.line(styled(&was.tool, theme::STRONG));
            match was.input.args() {
                Some(args) => arguments::write(page, args, &now.findings),
                None => page.line(dim("The arguments were erased, or left out as secret.")),
            }
        });
        decision::write_outcome(page, was.verdict, &self.run.recording.outcome(self.step), self.model);
        for (label, verdict, found, mark) in
            [("Was", was.verdict, &recorded(was, &now.findings), None), ("Now", now.verdict, &now.findings, now.mark)]
        {
            page.gap();
            page.section(label, |page| {
                page.line(findings::verdict(verdict));
                calls::write_caveats(page, mark, was.verdict, verdict);
                calls::write_reasons(page, verdict, found, self.model);
            });
            findings::write_evidence(page, found, self.model);
        }
        if let Some(state) = self.state.filter(|state| state.step == self.step) {
            page.gap();
            agent::write_usage(page, &state.agent, self.model);
            agent::write_all_words(page, &state.agent.words);
        }
    }
}

/// The recorded findings. One that the replay found again has the values that it worked out.
fn recorded(was: &Decided, now: &[Explained]) -> Vec<Explained> {
    let again = |finding: &Finding| now.iter().find(|it| it.finding == *finding).cloned();
    was.findings.iter().map(|finding| again(finding).unwrap_or_else(|| finding.explained(&was.input))).collect()
}

pub fn panel(title: &str) -> Panel {
    Panel::new(styled(title, theme::STRONG)).border(theme::REPLAY)
}
