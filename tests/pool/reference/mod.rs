//! Random settings and operations on the real pool, against a sequential model of the contract.
//!
//! Each task that reaches a worker waits at a gate of its own. So after each operation the pool
//! comes to rest in one state, and the model must predict all that can be seen of it.

mod model;
mod real;
mod terms;

use proptest::prelude::*;
use proptest::sample::select;
use selvedge::{Growth, Job, Ranked};

use crate::fixtures::{seeded, watchdog};
use model::Model;
use real::{Real, Subject};
use terms::{Form, Op, Settings, Spec};

fn settings(by_rank: bool) -> impl Strategy<Value = Settings> {
    let sizes = (0..=3usize, 0..=2usize, prop::option::weighted(0.85, 0..=4usize));
    let growth = select(&[Growth::WorkersFirst, Growth::QueueFirst][..]);
    let switches = (any::<bool>(), any::<bool>(), prop::bool::weighted(0.08));
    (sizes, growth, switches).prop_map(
        move |((core, extra, capacity), growth, (prestart, retire, inline))| {
            let max = (core + extra).max(1);
            Settings { core, max, capacity, growth, prestart, retire, inline, by_rank }
        },
    )
}

fn ops(forms: &'static [Form]) -> impl Strategy<Value = Vec<Op>> {
    let spec = (0..4usize, prop::bool::weighted(0.2))
        .prop_map(|(priority, panics)| Spec { priority, panics });
    let op = prop_oneof![
        44 => (select(forms), spec).prop_map(|(form, spec)| Op::Offer(form, spec)),
        20 => (0..8usize).prop_map(Op::Finish),
        6 => (0..6usize).prop_map(Op::Cancel),
        6 => (0..=3usize, 0..=5usize).prop_map(|(core, max)| Op::Resize { core, max }),
        4 => select(&[0, 0, 1, usize::MAX][..]).prop_map(Op::AllowSpawns),
        1 => Just(Op::Shutdown),
        1 => Just(Op::ShutdownNow),
    ];
    prop::collection::vec(op, 0..48)
}

fn check<T: Subject>(settings: Settings, ops: &[Op]) {
    let watchdog = watchdog();
    let (model, real) = (Model::build(settings), Real::<T>::build(settings));
    assert_eq!(real.is_some(), model.is_some(), "whether the settings are valid");
    let (Some(mut model), Some(mut real)) = (model, real) else { return };

    let mut story = format!("{settings:?}");
    let mut step = |model: &mut Model, op| {
        story += &format!("\n{op:?}");
        watchdog.feed(story.clone());
        assert_eq!(real.apply(op, model), model.apply(op), "the answer to {op:?}");
        let expected = model.view();
        real.come_to_rest(op, &expected);
        assert_eq!(real.view(), expected, "after {op:?}");
    };
    for &op in ops.iter().chain([&Op::Shutdown]) {
        step(&mut model, op);
    }
    while !model.running.is_empty() {
        step(&mut model, Op::Finish(0));
    }

    let end = model.view();
    let mut fates = [end.on_workers, end.in_caller, model.cancelled.clone()].concat();
    fates.sort_unstable();
    assert_eq!(fates, Vec::from_iter(0..model.tasks.len()), "each task has exactly one fate");
    assert_eq!(real.outcomes(), model.outcomes());
}

proptest! {
    #![proptest_config(seeded(192))]

    /// G1, G3, G4, G5, G7, G9, G10, G12, G14: every way to submit, on the default queue.
    #[test]
    fn a_fifo_pool_follows_the_model(settings in settings(false), ops in ops(Job::FORMS)) {
        check::<Job>(settings, &ops);
    }
}

proptest! {
    #![proptest_config(seeded(64))]

    /// G1, G3, G4, G5, G7, G9, G10, G12, G14: every way to submit with a priority.
    #[test]
    fn a_priority_pool_follows_the_model(settings in settings(true), ops in ops(Ranked::FORMS)) {
        check::<Ranked<usize>>(settings, &ops);
    }
}
