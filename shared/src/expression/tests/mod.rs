mod call;
mod conformance;
mod diagnostics;
mod explanations;
mod laws;
mod values;
