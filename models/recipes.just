# The recipes that a vendored copy has too.

set positional-arguments

z3_version := "5.5.0.0"

# Prove and explore the pool: [G7|proof|FILTER] [--deep] [--verbose] [--report DIR] [--help]
check-models *args: z3
    @cargo check-models "$@"

# Plant each bug of models/bugs and see it caught: [NAME]... [--applies]
check-bugs *args: z3
    @cargo check-bugs "$@"

# If this fails, the runner looks in PATH. With no solver there either, it proves nothing and says so.
[private]
z3:
    -@test -d target/z3/z3_solver-{{z3_version}}.dist-info || python3 -m pip install --quiet --upgrade \
        --disable-pip-version-check --retries 1 --only-binary :all: --target target/z3 z3-solver=={{z3_version}}
