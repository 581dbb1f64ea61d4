//! Why a model cannot be loaded.

/// It becomes a diagnostic at the policy's `intent.model`.
pub struct LoadError {
    pub cause: String,
    /// What the policy's author can do about it.
    pub advice: &'static str,
}
