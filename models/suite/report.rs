//! What a model tells the runner: how much it explored, or its counterexample.

use harness::{Explored, Failure};

pub fn explored(
    Explored { executions, workers, callers, stale_reads }: Explored,
) -> model::Explored {
    let stale = if stale_reads { ", stale reads" } else { "" };
    model::Explored { executions, size: format!("workers {workers}, callers {callers}{stale}") }
}

/// A failure that names no guarantee is charged to the first of `guarantees`.
pub fn fail(mut failure: Failure, guarantees: &str, case: &str) -> ! {
    let named = match failure.message.split_once(": G") {
        _ if failure.message.starts_with('G') => Some(failure.message.clone()),
        Some((before, rest)) if before.starts_with("assertion") => Some(format!("G{rest}")),
        _ => None,
    };
    let first = guarantees.split(' ').next().unwrap_or_default();
    failure.location = failure.location.filter(|_| named.is_none());
    failure.message = named.unwrap_or_else(|| format!("{first}: {}", failure.message));
    println!("{failure}");
    if !case.is_empty() {
        println!("\nThe case is {case}.");
    }
    std::process::exit(1)
}
