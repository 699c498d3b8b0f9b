#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| wf_fuzz::targets::expressions::run(bytes));
