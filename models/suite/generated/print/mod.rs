//! A program as Rust. `Performer` and `run.rs` say what it leaves out.

mod ops;
mod pools;
#[cfg(test)]
mod tests;

use std::fmt;
use std::time::Duration;

use harness::{LONG, Locals, SHORT};

use crate::program::{Pause, Program};
use crate::spelling::DEFAULT_KEEP_ALIVE;

/// From the root of the project.
const PRELUDE: &str = "models/suite/generated/print/prelude.rs";

type Lines = Vec<String>;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = vec![
            "// Saved under examples/, this runs on real threads.".to_owned(),
            format!("#[path = \"../{PRELUDE}\"]\nmod prelude;\nuse prelude::*;\n"),
        ];
        if self.locals != Locals::Orderly {
            lines.push(format!("// The platform's thread-locals are {:?}.", self.locals));
        }
        for (id, count) in self.latches.iter().enumerate() {
            let latch = format!("LazyLock::new(|| Latch::new({count}))");
            lines.push(format!("static LATCH{id}: LazyLock<Latch> = {latch};"));
        }
        lines.extend((0..self.pools.len()).map(|id| self.declaration(id)));
        lines.extend(block("\nfn main() {", self.main(), "}"));
        if lines.iter().any(|line| line.contains("on_wake")) {
            lines.extend(self.on_wake());
        }
        f.write_str(&lines.join("\n"))
    }
}

impl Program {
    fn main(&self) -> Lines {
        let mut lines: Lines = (0..self.pools.len()).flat_map(|id| self.build(id)).collect();
        for round in &self.rounds {
            let callers = round.callers.iter();
            let open = if round.unwinds { "spawn_unwinding(|| {" } else { "spawn(|| {" };
            lines.extend(callers.flat_map(|ops| block(open, self.ops(ops), "});")));
            lines.push("until_quiet();".to_owned());
            lines.extend(match round.then {
                Pause::None => None,
                Pause::Brief => Some("pass_time(LONG * 3 / 5);".to_owned()),
                Pause::Long => Some("pass_time(LONG); // until no timed wait is left".to_owned()),
            });
        }
        lines.push(
            "// The latches open, time passes, and the pools are shut down and dropped.".to_owned(),
        );
        lines
    }
}

fn indented(lines: Lines) -> Lines {
    lines.iter().map(|line| format!("    {line}")).collect()
}

/// Describes code that a printed program has no place for.
fn aside(place: &str, lines: Lines) -> Lines {
    let heading = (!lines.is_empty()).then(|| format!("{place}:"));
    heading.into_iter().chain(indented(lines)).map(|line| format!("// {line}")).collect()
}

fn block(open: &str, inside: Lines, close: &str) -> Lines {
    if inside.is_empty() {
        return vec![format!("{open}{close}")];
    }
    [vec![open.to_owned()], indented(inside), vec![close.to_owned()]].concat()
}

fn limit(limit: Duration) -> &'static str {
    match limit {
        LONG => "LONG",
        SHORT => "SHORT",
        DEFAULT_KEEP_ALIVE => "Duration::from_secs(60)",
        Duration::ZERO => "Duration::ZERO",
        _ => "Duration::MAX",
    }
}
