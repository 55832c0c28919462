#!/usr/bin/env bash
# The same build with no wrapper package: the pool and the contract test under bare rustc.
# Cargo builds only the back end and its dependencies, which your build system would provide.
set -euo pipefail
cd "$(dirname "$0")"
out=target/bare

built=$(cargo build --quiet --locked --package priority-inheriting-backend --target-dir $out \
    --message-format=json-render-diagnostics)
backend=(--cfg selvedge_backend --extern selvedge_backend=$out/debug/libpriority_inheriting_backend.rlib)
# Each dependency is in a directory of its own.
while read -r library; do
    backend+=(-L "dependency=${library%/*}")
done < <(grep -o '[^"]*\.rlib' <<<"$built")

rustc --edition 2024 "${backend[@]}" --crate-type lib --crate-name selvedge -F unsafe_code \
    --out-dir $out ../../src/lib.rs
rustc --edition 2024 "${backend[@]}" --test -o $out/contract ../../tests/backend/main.rs
$out/contract --quiet
