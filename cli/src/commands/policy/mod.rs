//! `remit policy`.

mod changes;
mod check;
mod explain;
mod finding;
mod history;
mod init;
mod publish;
mod schema;
mod suggest;
mod test;

use super::list::subcommands;

subcommands! {
    pub enum Policy {
        /// Draft a policy for an MCP server's tools, or add them to one
        Init(init::Init),
        /// Say whether a policy loads and, if not, where and why; warn of holes in it
        Check(check::Check),
        /// Print a JSON Schema of policies, with which editors complete and check them
        Schema(schema::Schema),
        /// Run the examples under a policy's `tests`
        Test(test::Test),
        /// Show what every check makes of one call
        Explain(Box<explain::Explain>),
        /// Learn from the record which edits would have saved questions
        Suggest(suggest::Suggest),
        /// Show how servers have changed the tools that the policy pins
        Changes(changes::Changes),
        /// Pin a changed tool as it now is
        Accept(changes::Accept),
        /// Make a draft the daemon's policy, if it loads and passes its tests
        Publish(publish::Publish),
        /// List the policies that have been in force, and who published them
        History(history::History),
        /// Print a policy that has been in force
        Show(history::Show),
        /// Put an earlier policy back in force
        Restore(publish::Restore),
    }
}
