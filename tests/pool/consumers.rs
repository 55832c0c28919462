//! Each way to consume an iterator treats a map as it does a plain one, whatever the input claims.

use std::cell::Cell;
use std::ops::Range;

use selvedge::{JoinError, Pool};

use crate::cases::{check_each, product};
use crate::fixtures::*;

const ITEMS: usize = 40;
/// The calls for these items panic.
const PANICS: Range<usize> = 3..23;

/// A result, as text that can be compared.
fn show(result: Result<usize, JoinError>) -> String {
    result.map_or_else(|error| error.to_string(), |n| n.to_string())
}

/// The methods that a map could override, directly or through an adapter.
#[derive(Clone, Copy, Debug)]
enum Consumer {
    Count,
    Last,
    Fold,
    ForEach,
    Collect,
    Skip(usize),
    StepBy(usize),
}

impl Consumer {
    fn consume<T>(self, results: impl Iterator<Item = T>, show: fn(T) -> String) -> Vec<String> {
        let mut seen = Vec::new();
        match self {
            Self::Count => seen.push(results.count().to_string()),
            Self::Last => seen.extend(results.last().map(show)),
            Self::Fold => results.fold((), |(), result| seen.push(show(result))),
            Self::ForEach => results.for_each(|result| seen.push(show(result))),
            Self::Collect => seen.extend(results.collect::<Vec<_>>().into_iter().map(show)),
            Self::Skip(n) => seen.extend(results.skip(n).map(show)),
            Self::StepBy(n) => seen.extend(results.step_by(n).map(show)),
        }
        seen
    }
}

/// An input with a `size_hint` of its choice. Nothing may rely on one.
struct Claiming<I>(I, (usize, Option<usize>));

impl<I: Iterator> Iterator for Claiming<I> {
    type Item = I::Item;

    fn next(&mut self) -> Option<I::Item> {
        self.0.next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.1
    }
}

type Case = ((Consumer, usize), ((usize, Option<usize>), usize));

/// The pool refuses the item `refused`, if there is one.
fn check(pool: &Pool, ((consumer, window), (hint, refused)): Case) {
    let (ran, taken) = (Log::new(), Cell::new(0));
    let (log, ended) = (ran.hook(), || ran.entries().len());
    let items = (0..ITEMS).inspect(|&n| {
        assert!(taken.replace(n + 1) - ended() < window, "G5: a map overruns its window");
        (n == refused).then(|| pool.shutdown());
    });
    let call = move |n| (log(n), PANICS.contains(&n).then(|| fail("item")), n).2;
    let seen = consumer.consume(pool.map(Claiming(items, hint), call).window(window), show);

    let plain = (0..ITEMS.min(refused + 1)).map(|n| match n {
        _ if n == refused => "task refused: the pool is shut down".to_owned(),
        _ if PANICS.contains(&n) => "the task panicked: item".to_owned(),
        _ => n.to_string(),
    });
    assert_eq!(seen, consumer.consume(plain, |text| text), "G1: a map's results");
    assert!(ran.sorted().into_iter().eq(0..ITEMS.min(refused)), "G1: the items that ran");
}

/// G1, G5, G7, G14: on the only worker, where each item waits, and inline, where none does.
#[test]
fn a_map_is_consumed_as_a_plain_iterator_is() {
    use Consumer::*;
    let consumers = [Count, Last, Fold, ForEach, Collect, Skip(30), Skip(50), StepBy(7)];
    let hints = [(0, None), (0, Some(0)), (1, Some(1)), (usize::MAX, None)];
    let cases = product(product(consumers, [1, 3, usize::MAX]), product(hints, [0, 25, ITEMS]));
    check_each(cases, |case| {
        check(&start(fixed(1, 0).inline()), case);
        on_worker(&start(fixed(1, 0)), move |pool| check(pool, case));
    });
}

/// G1, G12: the input's panic leaves the map as it was, with its items in flight.
#[test]
fn a_map_goes_on_after_its_input_panics() {
    check_each(0..6, |faulty| {
        on_worker(&start(fixed(1, 0)), move |pool| {
            let items = (0..6).inspect(|&n| _ = (n == faulty).then(|| fail("input")));
            let (mut map, mut seen) = (pool.map(items, |n| n).window(3), Vec::new());
            assert!(unwinds(|| map.by_ref().for_each(|result| seen.push(result.unwrap()))));
            assert_eq!(format!("{map:?}"), format!("Map {{ in_flight: {}, .. }}", faulty.min(2)));
            seen.extend(map.map(Result::unwrap));
            assert!(seen.into_iter().eq((0..6).filter(|&n| n != faulty)));
        });
    });
}
