# Shortcuts. Each is a plain cargo command, and nothing needs `just`.

# Chat with the refund workflow
run:
    cargo run --release -- run workflows/refund.ron

# The tests that need no download
test:
    cargo test

# Formatting, lints and all tests
ci:
    .ci/run

# The figures in docs/benchmarks.md
bench:
    cargo run --release --quiet -p wf-bench -- durable --sessions 64
    cargo run --release --quiet -p wf-bench -- durable --sessions 1
    cargo run --release --quiet -p wf-bench -- free-text
    cargo run --release --quiet -p wf-bench -- proof
