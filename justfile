# Every recipe is a line or two around cargo. docs/contributing.md says what each is for.

import 'models/recipes.just'

[private]
default:
    @just --list

# Each pass takes what the earlier ones missed, so the last decides. .cargo/mutants.toml has the rest.
[doc("Mutate src/ and see each mutant caught: [--re REGEX] [cargo-mutants' other options]")]
mutants *args: z3
    #!/usr/bin/env bash
    set -eu
    export PATH=$PWD/target/z3/bin:$PATH SELVEDGE_WATCHDOG_SECONDS=10 PROPTEST_MAX_SHRINK_ITERS=0
    export CARGO_PROFILE_DEV_DEBUG=false RUST_BACKTRACE=0
    # 2 and 3 say that some mutants were missed, or ran out of time.
    pass() { cargo mutants "$@" || [[ $? == [23] ]]; }
    pass "$@" --file 'src/kernel/{call,count,ctl,limits,protocol}.rs' -C --test=models -- -- --ignored the_proof
    # The quickest to build of the broad tests. They mostly wait, and none takes a second.
    SELVEDGE_WATCHDOG_SECONDS=3 RUST_TEST_THREADS=16 pass "$@" --iterate -C --test=pool
    pass "$@" --iterate -C --tests
    pass "$@" --iterate -C --tests --no-default-features
    cargo mutants "$@" --iterate -C --test=models -- -- --ignored the_default_run
    (($#)) || cargo runner check-wake-ups

# Show the lines of src/ that the tests do not reach, and then those that shuttle's models do not
coverage:
    #!/usr/bin/env bash
    set -eu
    cargo llvm-cov clean --workspace
    cargo llvm-cov --no-report
    cargo llvm-cov --no-report --no-default-features
    cargo llvm-cov report --show-missing-lines
    export CARGO_TARGET_DIR=$PWD/target/coverage
    models=(--manifest-path models/Cargo.toml)
    eval "$(cargo llvm-cov show-env --sh "${models[@]}")"
    cargo llvm-cov clean --workspace --release "${models[@]}"
    cargo check-models /shuttle --program suite
    cargo llvm-cov report --release --show-missing-lines "${models[@]}" \
        --ignore-filename-regex '/(builds|harness|model|protocol|suite)/[a-z_/]+\.rs|start_here'

# Write a self-contained copy with its models, or upgrade one
vendor dir:
    @cargo runner vendor {{quote(join(invocation_directory_native(), dir))}}

# Rewrite the list of files that `just vendor` copies, after `git add`, `git mv` or `git rm`
list-vendored:
    cargo runner list-vendored > models/vendored.txt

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
