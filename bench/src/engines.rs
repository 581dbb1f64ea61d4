//! The engines that run in this process, each from JSON text to a verdict.

use std::collections::HashMap;

use anyhow::{Context as _, Result};
use cedar_policy::{Authorizer, Context, Decision, Entities, EntityUid, PolicySet, RestrictedExpression};
use regorus::languages::rego::compiler::Compiler;
use regorus::rvm::vm::RegoVM;
use remit_shared::Text;
use remit_shared::engine::{MemoryEngine, Request};
use remit_shared::ids::AgentId;
use remit_shared::policy::Policy;
use remit_shared::protocol::{Authorize, Delegate, OpenSession, Outcome, Verdict};
use remit_shared::record::Salt;
use serde::Deserialize;

use crate::workload::{self, CHAIN, Payout, Size, TASK, USUAL};

pub trait Engine {
    fn request(&mut self, payout: &Payout) -> String {
        payout.for_peers()
    }

    /// Only this is timed.
    fn allows(&mut self, request: &str) -> Result<bool>;

    /// The allowed payout has been made.
    fn finish(&mut self, _: &Payout) -> Result<()> {
        Ok(())
    }
}

pub struct Remit {
    gate: MemoryEngine,
    agents: HashMap<Text, AgentId>,
    /// The tokens of each session's lead and payer. The sessions take turns.
    teams: Vec<(Text, Text)>,
}

impl Remit {
    pub fn new(size: Size, sessions: usize) -> Result<Self> {
        Self::under(&workload::remit_policy(size), &CHAIN[1..], sessions)
    }

    pub fn as_peers() -> Result<Self> {
        Self::under(&workload::remit_policy_as_peers(), &["payer"], 1)
    }

    /// `below` are the roles from the lead down to the payer.
    fn under(policy: &str, below: &[&str], sessions: usize) -> Result<Self> {
        let mut gate = MemoryEngine::new(Policy::parse("policy.yaml", policy)?);
        let (mut agents, mut teams) = (HashMap::new(), Vec::new());
        for _ in 0..sessions {
            let lead =
                gate.open(OpenSession { role: CHAIN[0].into(), task: Some(TASK.into()), ..Default::default() })?;
            let delegate =
                |parent, role: &&str| gate.delegate(&parent, Delegate { role: (*role).into(), ..Default::default() });
            let payer = below.iter().try_fold(lead.clone(), delegate)?;
            let team = [lead, payer].map(|agent| (Text::from(format!("token-{agent:>40}")), agent));
            teams.push((team[0].0.clone(), team[1].0.clone()));
            agents.extend(team);
        }
        Ok(Self { gate, agents, teams })
    }

    fn token(&self, payout: &Payout) -> &Text {
        let (lead, payer) = &self.teams[payout.number as usize % self.teams.len()];
        if payout.by_payer { payer } else { lead }
    }
}

impl Engine for Remit {
    fn request(&mut self, payout: &Payout) -> String {
        payout.for_remit(self.token(payout))
    }

    fn allows(&mut self, request: &str) -> Result<bool> {
        let call: Authorize = serde_json::from_str(request)?;
        let agent = self.agents.get(&call.token).context("an unknown token")?;
        let request = Request::new(call, Salt::default())?;
        Ok(self.gate.turn(&agent.session, |turn| turn.authorize(agent.number, request))?.verdict == Verdict::Allow)
    }

    fn finish(&mut self, payout: &Payout) -> Result<()> {
        self.gate.report(&self.agents[self.token(payout)], &payout.call(), Outcome::Ok, None)?;
        self.gate.take_events();
        Ok(())
    }
}

/// One policy set for each tool, with every entity's id made beforehand.
pub struct Cedar {
    tools: HashMap<String, (EntityUid, PolicySet)>,
    roles: HashMap<&'static str, EntityUid>,
    resource: EntityUid,
    entities: Entities,
    authorizer: Authorizer,
    /// The context is built field by field by code that knows this tool, and not by Cedar's reader of JSON.
    is_hand_built: bool,
}

#[derive(Deserialize)]
struct Asked<'a, Args> {
    role: &'a str,
    tool: &'a str,
    args: Args,
}

#[derive(Deserialize)]
struct PayoutArgs {
    account: String,
    amount: i64,
    key: String,
}

impl Cedar {
    pub fn new(is_hand_built: bool) -> Result<Self> {
        let id = |kind: &str, name: &str| anyhow::Ok(format!(r#"{kind}::"{name}""#).parse::<EntityUid>()?);
        let tool = |name: String| Ok((name.clone(), (id("Action", &name)?, workload::cedar_policy(&name).parse()?)));
        Ok(Self {
            tools: workload::tools(USUAL).map(tool).collect::<Result<_>>()?,
            roles: CHAIN.into_iter().map(|role| Ok((role, id("Role", role)?))).collect::<Result<_>>()?,
            resource: id("Account", "books")?,
            entities: Entities::empty(),
            authorizer: Authorizer::new(),
            is_hand_built,
        })
    }
}

impl Engine for Cedar {
    fn allows(&mut self, request: &str) -> Result<bool> {
        let (role, tool, context) = if self.is_hand_built {
            let Asked::<PayoutArgs> { role, tool, args } = serde_json::from_str(request)?;
            let context = Context::from_pairs([
                ("account".into(), RestrictedExpression::new_string(args.account)),
                ("amount".into(), RestrictedExpression::new_long(args.amount)),
                ("key".into(), RestrictedExpression::new_string(args.key)),
            ]);
            (role, tool, context?)
        } else {
            let Asked { role, tool, args } = serde_json::from_str(request)?;
            (role, tool, Context::from_json_value(args, None)?)
        };
        let Some((role, (action, policies))) = self.roles.get(role).zip(self.tools.get(tool)) else { return Ok(false) };
        let request = cedar_policy::Request::new(role.clone(), action.clone(), self.resource.clone(), context, None)?;
        Ok(self.authorizer.is_authorized(&request, policies, &self.entities).decision() == Decision::Allow)
    }
}

/// One compiled program for each tool, in a machine that is used again.
pub struct Regorus {
    machines: HashMap<String, RegoVM>,
    tool_field: regorus::Value,
}

impl Regorus {
    pub fn new() -> Result<Self> {
        let compile = |tool: String| {
            let (mut engine, rule) = (regorus::Engine::new(), format!("data.tools.{tool}.allow"));
            engine.add_policy(format!("{tool}.rego"), workload::rego_policy(&tool))?;
            let policy = engine.compile_with_entrypoint(&rule.as_str().into())?;
            let mut machine = RegoVM::new();
            machine.load_program(Compiler::compile_from_policy(&policy, &[&rule])?);
            Ok((tool, machine))
        };
        Ok(Self { machines: workload::tools(USUAL).map(compile).collect::<Result<_>>()?, tool_field: "tool".into() })
    }
}

impl Engine for Regorus {
    fn allows(&mut self, request: &str) -> Result<bool> {
        let input = regorus::Value::from_json_str(request)?;
        let Some(machine) = self.machines.get_mut(&**input[&self.tool_field].as_string()?) else { return Ok(false) };
        machine.set_input(input);
        Ok(machine.execute()? == regorus::Value::Bool(true))
    }
}
