# Shortcuts. Each is a plain command, and nothing needs `just`.

# Chat with the refund workflow
run:
    cargo run --release -- run workflows/refund.ron

# The tests that need no download
test:
    cargo test

# Formatting, lints and all tests
ci:
    .ci/run

# The simulation of docs/how-it-works/durability.md. Some killed workers' memory is never freed, so each 50,000 seeds get a process.
soak seeds="100000":
    for first in $(seq 0 50000 $(({{seeds}} - 1))); do WF_SEED=$first WF_SEEDS=$(({{seeds}} - first < 50000 ? {{seeds}} - first : 50000)) cargo test --release --test simulation -- --nocapture no_input_is_lost || exit; done

# kill -9 under load, with an idempotent tool and without
kills count="200":
    WF_KILLS={{count}} cargo test --release --test wf -- --nocapture kills::

# One target of fuzz/README.md. It needs cargo-fuzz and a C++ compiler
fuzz target seconds="300":
    fuzz/seed {{target}}
    cargo fuzz run --features libfuzzer --sanitizer none --no-trace-compares {{target}} -- -dict=fuzz/dictionaries/{{target}}.dict -max_total_time={{seconds}} -timeout=10 -rss_limit_mb=2048

# The readers' figures in docs/how-it-works/benchmarks.md, on a folder of data as in crates/wf-bench/README.md
eval data:
    cargo run --release --quiet -p wf-bench --bin intents -- --data {{quote(data / "intents")}}
    cargo run --release --quiet -p wf-bench --bin values -- --data {{quote(data / "values")}}
    cargo run --release --quiet -p wf-bench --bin consent -- --data {{quote(data / "dialogue")}}
    cargo run --release --quiet -p wf-bench --bin answers -- --data {{quote(data / "dialogue")}}

# tau-bench's retail tasks against workflows/retail.ron. RETAIL_DATA is the store's folder; see crates/wf-bench/README.md
retail tasks *options:
    cargo build --release --quiet -p wf-cli -p wf-bench --bin wf --bin retail
    "${CARGO_TARGET_DIR:-target}/release/retail" {{quote(tasks)}} {{options}}

# Installs from git and from packages, and uses each in an empty folder. `--debug` is quicker
install-check *options:
    .ci/install {{options}}

# refund-3-turn on wf, Burr, LangGraph, DBOS, Restate and Temporal
bench-peers *options:
    crates/wf-bench/peers/run {{options}}

# The inspector with 100,000 sessions. It needs what `.ci/browser` installs
bench-inspector:
    cargo build --release --quiet -p wf-cli
    WF_BINARY="$(realpath "${CARGO_TARGET_DIR:-target}/release/wf")" node tests/inspector/bench.js

# The other figures in docs/how-it-works/benchmarks.md
bench:
    cargo build --release --quiet -p wf-cli -p wf-bench --bin wf --bin wf-bench
    for it in durable redb-limit long replay start waiting finding overload editing; do "${CARGO_TARGET_DIR:-target}/release/wf-bench" $it || exit; done
    cargo run --release --quiet --bin wf-bench -- free-text
    cargo run --release --quiet --bin wf-bench -- proof
    cargo run --release --quiet --bin wf-bench -- filters
    cargo run --release --quiet --bin wf-bench -- search
    cargo run --release --quiet --bin wf-bench -- ingest --rows 100000
    cargo run --release --quiet --bin wf-bench -- ingest --rows 1000000
    cargo run --release --quiet --bin wf-bench -- recall
    cargo run --release --quiet --bin wf-bench -- recall --vault --records 10000
