//! `just mutants`: changes the source in one small way at a time, and expects a check to fail.

mod equivalent;
mod judge;
mod mutant;
mod report;

use std::sync::Mutex;
use std::time::Instant;
use std::{fs, thread};

use anyhow::{ensure, Context, Result};
use indicatif::{ProgressBar, ProgressStyle};
use regex::Regex;

use crate::scratch::{project, Scratch};
use judge::{Judge, Verdict, JUDGES};
use mutant::Mutant;

/// Tries cargo-mutants' changes to src/, and deletes each wake-up call. A check must catch each
#[derive(clap::Args)]
pub struct Args {
    /// Tries only the mutants whose "FILE:LINE: CHANGE" matches this regular expression
    filter: Option<Regex>,
    /// Reports survivors without giving them the full tests and models
    #[arg(long)]
    quick: bool,
    /// Prints the mutants' names, and tries none
    #[arg(long)]
    list: bool,
}

/// A mutant, and how far it has got.
struct Case {
    mutant: Mutant,
    /// Why it cannot change behaviour, if it is on that list.
    reason: Option<String>,
    /// `None` while it survives.
    end: Option<End>,
}

struct End {
    judge: &'static str,
    verdict: Verdict,
    output: String,
}

impl Case {
    /// A listed mutant meets the quick tests, so that a wrong entry can show.
    fn is_due_before(&self, judge: &Judge) -> bool {
        let suited = match self.reason {
            Some(_) => !judge.models && !judge.full,
            None => judge.models || !self.mutant.is_wake_up,
        };
        self.end.is_none() && suited
    }
}

pub fn run(args: &Args) -> Result<()> {
    let start = Instant::now();
    let copy = |n| Scratch::new(&format!("mutants-{n}"));
    let copies: Vec<Scratch> =
        (0..thread::available_parallelism()?.get().min(8)).map(copy).collect::<Result<_>>()?;
    let mutants = mutant::all(&copies[0])?;
    let list = fs::read_to_string(project().join(equivalent::FILE)).context(equivalent::FILE)?;
    let reasons = equivalent::reasons(&list, &mutants)?;
    let cases = mutants.into_iter().zip(reasons);
    let mut cases: Vec<_> =
        cases.map(|(mutant, reason)| Case { mutant, reason, end: None }).collect();
    cases.retain(|case| args.filter.as_ref().is_none_or(|it| it.is_match(&case.mutant.name())));
    ensure!(!cases.is_empty(), "no mutant matches the filter; `--list` names them all");
    if args.list {
        cases.iter().for_each(|case| println!("{}", case.mutant.name()));
        return Ok(());
    }

    for judge in JUDGES.iter().filter(|judge| !(args.quick && judge.full)) {
        let due: Vec<_> = cases.iter_mut().filter(|case| case.is_due_before(judge)).collect();
        let copies = &copies[..due.len().min(if judge.models { 1 } else { copies.len() })];
        if !due.is_empty() {
            eprintln!("{:.0?}: {} to judge by {}", start.elapsed(), due.len(), judge.name);
            hear(judge, due, copies)?;
            report::write_log(&cases)?;
        }
    }
    report::print(&cases, start.elapsed())
}

/// Has one judge try each case, in as many copies of the project at once as it is given.
fn hear(judge: &Judge, cases: Vec<&mut Case>, copies: &[Scratch]) -> Result<()> {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}")?;
    let progress = ProgressBar::new(cases.len() as u64).with_style(style);
    progress.set_message("with no mutant");
    in_each(copies, |scratch| judge.control(scratch))?;
    let cases = Mutex::new(cases.into_iter());
    let next = || cases.lock().expect("`next` does not panic").next();
    in_each(copies, |scratch| {
        while let Some(Case { mutant, reason, end }) = next() {
            progress.set_message(mutant.name());
            let outcome = judge.try_on(mutant, reason.is_some(), scratch);
            let (verdict, output) = outcome.with_context(|| mutant.name())?;
            *end =
                (verdict != Verdict::Passes).then_some(End { judge: judge.name, verdict, output });
            progress.inc(1);
        }
        Ok(())
    })?;
    progress.finish_and_clear();
    Ok(())
}

fn in_each(copies: &[Scratch], f: impl Fn(&Scratch) -> Result<()> + Sync) -> Result<()> {
    thread::scope(|scope| {
        let threads: Vec<_> = copies.iter().map(|scratch| scope.spawn(|| f(scratch))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().expect("`f` does not panic"))
    })
}
