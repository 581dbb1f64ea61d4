//! `remit policy`.

mod check;
mod explain;
mod init;
mod runner;
mod schema;
mod test;

use super::list::subcommands;

subcommands! {
    pub enum Policy {
        /// Print a draft policy for an MCP server's tools
        Init(init::Init),
        /// Say whether a policy loads and, if not, where and why; warn of holes in it
        Check(check::Check),
        /// Print a JSON Schema of policies, with which editors complete and check them
        Schema(schema::Schema),
        /// Run the examples under a policy's `tests`
        Test(test::Test),
        /// Show what every check makes of one call
        Explain(Box<explain::Explain>),
    }
}
