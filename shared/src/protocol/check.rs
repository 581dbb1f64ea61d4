//! The one list of the checks. It gives them their names on the wire, and their order in the engine.

use super::words::words;

/// Declares the enum of the names, and `with_checks!`, which hands the list to a macro of the engine's.
macro_rules! checks {
    (
        $(#[$about:meta])*
        $enum:ident { $($name:ident = $word:literal, $module:ident::$checker:ident, $doc:literal;)* }
    ) => {
        words! {
            $(#[$about])*
            $enum { $(#[doc = $doc] $name = $word,)* }
        }

        macro_rules! with_checks {
            ($receiver:ident) => {
                $receiver! { $($name => $module::$checker,)* }
            };
        }
        pub(crate) use with_checks;
    };
}

// Each line has a check's name, its word, its type in `engine/checks/`, and what it requires of a call.
checks! {
    /// The name of a check. They run in this order.
    Check {
        Identity = "identity", identity::IdentityCheck, "The agent is live, and nothing is paused.";
        Tool = "tool", tool::ToolCheck, "The policy lists the tool.";
        Role = "role", role::RoleCheck, "The agent's own role lists the tool.";
        Arguments = "arguments", arguments::ArgumentsCheck, "Each argument is listed, well formed and permitted.";
        Ceiling = "ceiling", ceiling::CeilingCheck, "Each number is within its `min` and `max`.";
        Scope = "scope", scope::ScopeCheck, "Every agent from the root down passes the call on.";
        Idempotency = "idempotency", idempotency::IdempotencyCheck, "The call's id and its key are new.";
        Budget = "budget", budget::BudgetCheck, "The cost fits every budget that binds the agent.";
        Sequence = "sequence", sequence::SequenceCheck, "What must come before the call has succeeded.";
        Condition = "condition", condition::ConditionCheck, "What the policy requires of the call is true.";
        Composition = "composition", composition::CompositionCheck, "No pattern is completed, and no secret leaves.";
        Intent = "intent", intent::IntentCheck, "The user asked for the action, and the model chose no target.";
        Approval = "approval", approval::ApprovalCheck, "The tool needs no person, and nobody has refused the call.";
    }
}
