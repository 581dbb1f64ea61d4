//! How a replay is laid out.

use ratatui::buffer::Buffer;
use ratatui::layout::{Constraint, Layout, Rect};
use remit_shared::protocol::Finding;

use super::{Opened, ReplayView, calls, summary};
use crate::keys::{Command, key_for};
use crate::model::Model;
use crate::views::tree::Tree;
use crate::views::{WIDE, agent};
use crate::widgets::{Page, Panel, Phrase, Reader, arguments, dim, findings, gauges, plain, styled, theme};
use crate::workbench::{Mark, Run, Scene};

/// In fewer rows than this, a narrow screen leaves the tree out.
const MIN_HEIGHT_FOR_TREE: u16 = 17;

impl ReplayView {
    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) {
        let Some(run) = self.run.as_deref().filter(|run| !run.rulings.is_empty()) else {
            let note = match (&self.failure, &self.run) {
                (Some(error), _) => styled(format!("Cannot replay: {error}"), theme::BAD),
                (None, Some(_)) => dim("No call was made in this recording."),
                (None, None) => dim("Reading the recording…"),
            };
            return panel("Calls").draw(note.wrapped(Panel::inside(area).width.into()), area, buffer);
        };
        let frame = Frame { run, step: self.step, scene: self.scene.as_deref(), model: &self.model };
        let [line, body] = area.layout(&Layout::vertical([Constraint::Length(1), Constraint::Fill(1)]));
        frame.timeline(self.playing.is_some(), line.width.into()).draw(line, buffer);
        match self.page {
            Some(Opened::Call) => self.reader.draw(panel("Call"), body, buffer, |page| frame.write_call(page)),
            Some(Opened::Summary) => self.reader.draw(panel("Summary"), body, buffer, |page| {
                summary::write_totals(page, &run.report);
                page.gap();
                summary::write_causes(page, &run.report);
                page.section("Draft", |page| self.draft.file.iter().for_each(|file| page.line(plain(file.display()))));
            }),
            None => self.rows = frame.draw(body, buffer),
        }
    }
}

struct Frame<'a> {
    run: &'a Run,
    step: usize,
    scene: Option<&'a Scene>,
    model: &'a Model,
}

impl Frame<'_> {
    /// Gives how many calls are in view.
    fn draw(&self, area: Rect, buffer: &mut Buffer) -> usize {
        let verdict_rows = Constraint::Length((area.height * 3 / 10).clamp(4, 10));
        let (list, verdicts) = if area.width >= WIDE {
            let [upper, lower] = area.layout(&Layout::vertical([Constraint::Fill(1), verdict_rows]));
            let [list, side] = upper.layout(&Layout::horizontal([Constraint::Percentage(56), Constraint::Fill(1)]));
            let [tree, standing] = side.layout(&Layout::vertical([Constraint::Fill(1); 2]));
            self.draw_tree(false, tree, buffer);
            self.draw_standing(standing, buffer);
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

    fn timeline(&self, playing: bool, width: usize) -> Phrase {
        let total = self.run.rulings.len().to_string();
        let place = plain(format!(" {:>digits$} of {total} ", self.step + 1, digits = total.len()));
        let sign = styled(if playing { " ▶ " } else { " ‖ " }, theme::REPLAY.bold());
        let room = width.saturating_sub(sign.width() + place.width());
        sign.then(calls::timeline(self.run, self.step, room)).then(place)
    }

    fn draw_list(&self, area: Rect, buffer: &mut Buffer) -> usize {
        let inside = Panel::inside(area);
        let (width, rows) = (inside.width.into(), usize::from(inside.height).saturating_sub(1));
        let top = self.step.saturating_sub(rows / 2).min(self.run.rulings.len().saturating_sub(rows));
        let lines = (top..top + rows).filter_map(|step| {
            let row = calls::row(self.run, step, self.model, width)?;
            Some(if step == self.step { row.patched(theme::REPLAY_BAR) } else { row })
        });
        let marked = &self.run.marked;
        let place = marked.binary_search(&self.step).map(|at| dim(format!("change {} of {}", at + 1, marked.len())));
        let date = self.run.tape.call(self.step).map(|(event, _)| dim(self.model.date_and_time(event.at)));
        let panel = panel("Calls").aside(place.unwrap_or_default()).footer(date.unwrap_or_default());
        panel.draw([calls::titles(width)].into_iter().chain(lines), area, buffer);
        rows
    }

    fn draw_verdicts(&self, area: Rect, buffer: &mut Buffer) {
        let Some(((_, was), now)) = self.run.tape.call(self.step).zip(self.run.rulings.get(self.step)) else { return };
        let [left, right] = area.layout(&Layout::horizontal([Constraint::Fill(1); 2]));
        let title = |word, verdict| Panel::new(styled(word, theme::STRONG).then(theme::verdict(verdict)));
        Reader::default().draw(title("Was ", was.verdict).aside(dim("as recorded")), left, buffer, |page| {
            calls::write_reasons(page, was.verdict, &was.findings, was, self.model);
        });
        let (border, aside) = match now.mark {
            Some(Mark::Undetermined) => (theme::DIM, styled("undetermined", theme::AUDIT)),
            Some(_) => (theme::of(now.verdict), styled("changed", theme::STRONG)),
            None => (theme::DIM, dim("the same")),
        };
        Reader::default().draw(title("Now ", now.verdict).border(border).aside(aside), right, buffer, |page| {
            calls::write_caveats(page, now.mark, was.verdict, now.verdict);
            calls::write_reasons(page, now.verdict, &now.findings, was, self.model);
        });
    }

    fn draw_tree(&self, with_gauge: bool, area: Rect, buffer: &mut Buffer) {
        let (inside, mut tree) = (Panel::inside(area), Tree::default());
        tree.show(self.scene.map(|scene| scene.agent.agent.agent.clone()));
        // The column titles give way to the agents.
        let skipped = usize::from(with_gauge);
        let (lines, _) = tree.lines(self.model, inside.width.into(), usize::from(inside.height) + skipped);
        let gauge = self.scene.filter(|_| with_gauge).and_then(|scene| gauges::fullest(&scene.agent.budgets));
        let panel = Panel::new(styled("Session", theme::STRONG)).aside(self.moment()).footer(gauge.unwrap_or_default());
        panel.draw(lines.into_iter().skip(skipped), area, buffer);
    }

    fn draw_standing(&self, area: Rect, buffer: &mut Buffer) {
        let label = self.scene.map(|scene| styled(scene.agent.agent.label(), theme::STRONG));
        let more = styled(key_for(Command::Open), theme::KEY).dim(" for all");
        Reader::default().draw(Panel::new(label.unwrap_or_default()).aside(more), area, buffer, |page| {
            self.scene.iter().for_each(|scene| agent::write_standing(page, &scene.agent, self.model));
        });
    }

    /// A scene can lag behind the step, so it names its own.
    fn moment(&self) -> Phrase {
        self.scene.map(|scene| dim(format!("after call {}", scene.step + 1))).unwrap_or_default()
    }

    fn write_call(&self, page: &mut Page) {
        let Some(((event, was), now)) = self.run.tape.call(self.step).zip(self.run.rulings.get(self.step)) else {
            return;
        };
        let explain =
            |found: &[Finding]| -> Vec<_> { found.iter().map(|finding| finding.explained(&was.input)).collect() };
        let agent = event.session.agent(was.agent);
        page.field("Agent", plain(&was.label).dim(format!(" {agent}, call {}", was.call)));
        page.section("Call", |page| {
            page.line(styled(&was.tool, theme::STRONG));
            match was.input.args() {
                Some(args) => arguments::write(page, args, &explain(&now.findings)),
                None => page.line(dim("The arguments were erased, or left out as secret.")),
            }
        });
        for (label, verdict, found, mark) in
            [("Was", was.verdict, &was.findings, None), ("Now", now.verdict, &now.findings, now.mark)]
        {
            page.gap();
            page.section(label, |page| {
                page.line(theme::verdict(verdict));
                calls::write_caveats(page, mark, was.verdict, verdict);
                calls::write_reasons(page, verdict, found, was, self.model);
            });
            findings::write_evidence(page, &explain(found), self.model);
        }
        if let Some(scene) = self.scene.filter(|scene| scene.step == self.step) {
            page.gap();
            agent::write_standing(page, &scene.agent, self.model);
            agent::write_all_words(page, &scene.agent.words);
        }
    }
}

fn panel(title: &str) -> Panel {
    Panel::new(styled(title, theme::STRONG)).border(theme::REPLAY)
}
