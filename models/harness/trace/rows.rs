//! Chooses the steps that are worth a row.

use super::words::Names;
use super::Step;

pub(super) struct Row {
    pub thread: usize,
    pub text: String,
    /// The state that it left, by heading.
    pub state: Vec<(&'static str, String)>,
    /// Whether it is a fault, which is shown however long the trace is.
    pub is_fault: bool,
}

pub(super) fn of(steps: &[(usize, Step)], names: &Names) -> Vec<Row> {
    // Where the checked code tells its own story, ours is needed only where threads interleave.
    let narrated = steps.iter().any(|(_, step)| matches!(step, Step::Event(_)));
    let mut rows: Vec<(usize, Row)> = Vec::new();
    for (at, (thread, step)) in steps.iter().enumerate() {
        let state = match step {
            Step::Event(event) => event.columns(),
            Step::SetUp { start } => {
                let folded = rows.split_off(rows.partition_point(|(at, _)| at < start));
                folded.into_iter().flat_map(|(_, row)| row.state).collect()
            }
            _ => Vec::new(),
        };
        if !is_shown(steps, at, narrated) {
            continue;
        }
        let is_fault = matches!(step, Step::Wakes(_) | Step::Stalls | Step::FailsToSpawn);
        let mut state = Some(state);
        for text in names.step(step) {
            let state = state.take().unwrap_or_default();
            rows.push((at, Row { thread: *thread, text, state, is_fault }));
        }
    }
    rows.into_iter().map(|(_, row)| row).collect()
}

fn is_shown(steps: &[(usize, Step)], at: usize, narrated: bool) -> bool {
    let (thread, step) = &steps[at];
    let (before, after) = (&steps[..at], &steps[at + 1..]);
    let is_mine = |(other, _): &&(usize, Step)| other == thread;
    let overtaken = after.first().is_none_or(|(next, _)| next != thread);
    let resumes = before.last().is_none_or(|(last, _)| last != thread);
    match step {
        Step::Aside(_) => overtaken,
        Step::Loads { value, latest, .. } => !narrated || overtaken || value != latest,
        Step::Updates { new, .. } => !narrated || overtaken || new.is_none(),
        // A lock is shown where its dropping lets another thread in, and where it is retaken.
        Step::Unlocks(_) => {
            overtaken && after.iter().find(is_mine).is_none_or(|(_, next)| !is_silent(next))
        }
        Step::Locks(..) => resumes || !narrated && !holds_another(before, *thread),
        Step::NotifiesNobody => !narrated && overtaken,
        _ => true,
    }
}

/// Whether a step makes an unlocking just before it go without saying.
fn is_silent(step: &Step) -> bool {
    matches!(step, Step::Ends)
}

fn holds_another(before: &[(usize, Step)], thread: usize) -> bool {
    let count = |wanted: fn(&Step) -> bool| {
        before.iter().filter(|(other, step)| *other == thread && wanted(step)).count()
    };
    count(|step| matches!(step, Step::Locks(..))) > count(|step| matches!(step, Step::Unlocks(_)))
}
