# Every recipe is a line or two around cargo. docs/contributing.md says what each is for.

import 'models/recipes.just'

[private]
default:
    @just --list

# Mutate src/ and see each mutant caught: [REGEX] [--quick] [--list]
mutants *args:
    @cargo run --quiet --locked --manifest-path tools/Cargo.toml -- mutants "$@"

# Measure what the models and tests reach in src/
coverage:
    @cargo run --quiet --locked --manifest-path tools/Cargo.toml -- coverage

# Write a self-contained copy with its models, or upgrade one
vendor dir:
    @cargo runner vendor {{quote(join(invocation_directory_native(), dir))}}

# Run the tests on both real back ends
test:
    cargo test
    cargo test --no-default-features

# Run ten million tasks and more on real threads, on both back ends
stress:
    SELVEDGE_STRESS=full cargo test --release --test stress -- --nocapture
    SELVEDGE_STRESS=full cargo test --release --test stress --no-default-features -- --nocapture

# Time the pool beside its peers: [FILTER]... [--rounds N] [--tune] [--quick] [--write]
bench *args:
    cargo run --release --manifest-path benches/Cargo.toml -- "$@"

# Record fresh traces from Java's ThreadPoolExecutor, and replay them
record-jdk seed="1" rounds="1":
    mkdir -p target
    java tests/conformance/Recorder.java "$1" "$2" target/jdk.trace
    JDK_TRACE=target/jdk.trace cargo test --test conformance no_step_differs -- --nocapture
