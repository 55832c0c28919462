#!/usr/bin/env bash
# The same build with no wrapper package: the pool and the contract test under bare rustc.
# Cargo builds only the back end and its dependencies, which your build system would provide.
set -euo pipefail
cd "$(dirname "$0")"
out=target/bare

cargo build --quiet --locked --package priority-inheriting-backend --target-dir $out
backend=(
    --cfg selvedge_backend
    --extern selvedge_backend=$out/debug/libpriority_inheriting_backend.rlib
    -L dependency=$out/debug/deps
)

rustc --edition 2024 "${backend[@]}" --crate-type lib --crate-name selvedge -F unsafe_code \
    --out-dir $out ../../src/lib.rs
rustc --edition 2024 "${backend[@]}" --test -o $out/contract ../../tests/backend/main.rs
$out/contract --quiet
