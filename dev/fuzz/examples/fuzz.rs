//! The libFuzzer entry point. The environment variable `FUZZ_TARGET` selects the target.

#![no_main]

use std::sync::LazyLock;

static TARGET: LazyLock<String> = LazyLock::new(|| std::env::var("FUZZ_TARGET").unwrap());

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    roomnight_fuzz::feed(&TARGET, input);
});
