//! What a policy makes of a line.

use std::path::Path;

use remit_shared::json::Json;
use remit_shared::matcher::{Context, NothingKnown};
use remit_shared::policy::{Candidate, Policy};
use remit_shared::value::Place;

#[derive(Debug, PartialEq)]
pub enum Answer {
    Yes,
    Unknown,
    No,
}

pub struct Gate {
    args: Json,
    project: String,
    links: Option<Json>,
}

impl Gate {
    /// The project is also the home folder.
    pub fn shown(line: &str, project: &Path) -> Self {
        let args = Json::Object(vec![("line".into(), line.into())]);
        let links = remit_client::Lookup::new(project, Some(project)).find("", &args).links;
        Self { args, project: project.to_str().unwrap().into(), links }
    }

    pub fn answer(&self, matcher: &str) -> Answer {
        let tools = "tools: {shell: {effect: read, args: {line: {type: command}}}}";
        let text =
            format!("version: 1\n{tools}\nroles: {{}}\ncompositions: [{{name: r, pattern: [{{line: {matcher}}}]}}]");
        let policy = Policy::parse("p.yaml", &text).unwrap_or_else(|error| panic!("{matcher}: {error}"));
        let project = Some(self.project.as_str());
        let place = Place { session_cwd: project, home: project, links: self.links.as_ref(), ..Place::NOWHERE };
        let (tool, step) = (&policy.tools[0], &policy.compositions[0].pattern[0]);
        let args = &tool.read(&self.args, &place);
        let call =
            Candidate { called: "shell", tool, role: "", args, context: Context { place, known: &NothingKnown } };
        match (step.permits(&call), step.prohibits(&call)) {
            (true, _) => Answer::Yes,
            (false, true) => Answer::Unknown,
            (false, false) => Answer::No,
        }
    }
}
