//! Input: a bound, and a value as JSON, on a line each.

#![no_main]

use remit_fuzz::{fields, numbers};
use remit_shared::value::ArgType;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    fields(input).and_then(|[bound, value]| numbers::compare(ArgType::Number, bound, value));
});
