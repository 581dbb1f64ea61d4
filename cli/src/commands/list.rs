//! Makes one list of commands serve both for parsing and for running.

/// Declares an enum of subcommands, and its `run`. Each variant holds a command's flags, whose type has
/// `async fn run(self) -> CliResult`. The variant's doc comment is the command's line in the help.
macro_rules! subcommands {
    ($visibility:vis enum $name:ident { $($(#[$attribute:meta])* $variant:ident($flags:ty),)* }) => {
        #[derive(clap::Subcommand)]
        // A hook runs for every call of an agent, and should not build the other commands' flags.
        #[command(defer = true)]
        $visibility enum $name {
            $($(#[$attribute])* $variant($flags),)*
        }

        impl $name {
            $visibility async fn run(self) -> $crate::failure::CliResult {
                match self {
                    $(Self::$variant(command) => command.run().await,)*
                }
            }
        }
    };
}

pub(super) use subcommands;
