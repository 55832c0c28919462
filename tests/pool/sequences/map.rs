//! A map is a plain iterator that reads ahead by at most its window.

use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::thread;

use selvedge::Pool;

use super::sequences;
use crate::cases::{check_each, product};
use crate::fixtures::*;

const ITEMS: usize = 7;
const PANICS: usize = 2;

#[derive(Clone, Copy, Debug)]
enum Call {
    Next,
    Nth(usize),
    Window(usize),
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Collect,
    Count,
    IntoRest,
    Drop,
}

/// This decides how many items are in flight between calls.
#[derive(Clone, Copy, Debug)]
enum Caller {
    /// None.
    OfAnInlinePool,
    /// As many as the window allows.
    TheOnlyWorker,
    /// The same, with a map that another thread has made.
    TheOnlyWorkerAtSecondHand,
    /// Any number.
    Outside,
}

/// Uses a map, and returns how many items it has taken and how many results it has given.
fn use_a_map(
    pool: &Pool,
    caller: Caller,
    ran: Log<usize>,
    calls: &[Call],
    ending: Ending,
) -> (usize, usize) {
    let taken = AtomicUsize::new(0);
    let items = (0..ITEMS).inspect(|n| taken.store(n + 1, SeqCst));
    let call = move |n| (ran.push(n), (n == PANICS).then(|| fail("item")), n).2;
    let make = || pool.map(items, call);
    let mut map = match caller {
        Caller::TheOnlyWorkerAtSecondHand => {
            thread::scope(|scope| scope.spawn(make).join().unwrap())
        }
        _ => make(),
    };
    let mut plain = (0..ITEMS).map(|n| (n != PANICS).then_some(n));
    let mut window = 4;
    for &call in calls {
        let earlier = taken.load(SeqCst);
        let (result, expected) = match call {
            Call::Next => (map.next(), plain.next()),
            Call::Nth(n) => (map.nth(n), plain.nth(n)),
            Call::Window(items) => {
                (map, window) = (map.window(items), items.max(1));
                (None, None)
            }
        };
        assert_eq!(result.map(Result::ok), expected, "G1: a map's results are wrong");
        let given = ITEMS - plain.len();
        assert!(
            taken.load(SeqCst) <= earlier.max(given + window - 1),
            "G10: a map reads too far ahead"
        );
        let (least, most) = map.size_hint();
        assert!(least <= plain.len() && most == Some(plain.len()), "G1: a map's size is wrong");
    }
    let given = ITEMS - plain.len();
    match ending {
        Ending::Collect => assert!(map.map(Result::ok).eq(plain), "G1: a map's results are wrong"),
        Ending::Count => assert_eq!(map.count(), plain.len(), "G1: a map's results are wrong"),
        Ending::IntoRest => {
            let untaken = taken.load(SeqCst);
            assert!(map.into_rest().eq(untaken..ITEMS), "G1: the rest is wrong");
            return (untaken, given);
        }
        Ending::Drop => return (taken.load(SeqCst), given),
    }
    (ITEMS, ITEMS)
}

/// G1, G10, G14: an item runs once if its result was given, and at most once if it was taken.
#[test]
fn any_order_of_calls() {
    let calls = [Call::Next, Call::Nth(2), Call::Window(0), Call::Window(2), Call::Window(6)];
    let endings = [Ending::Collect, Ending::Count, Ending::IntoRest, Ending::Drop];
    let callers = [
        Caller::OfAnInlinePool,
        Caller::TheOnlyWorker,
        Caller::TheOnlyWorkerAtSecondHand,
        Caller::Outside,
    ];
    let cases = product(sequences(&calls, 3), product(endings, callers));
    let (threaded, inline) = (start(fixed(1, 3)), start(fixed(0, 0).inline()));
    check_each(cases, |(calls, (ending, caller))| {
        let ran = Log::new();
        let log = ran.clone();
        let script = move |pool: &Pool| use_a_map(pool, caller, log, &calls, ending);
        let (taken, given) = match caller {
            Caller::OfAnInlinePool => script(&inline),
            Caller::TheOnlyWorker | Caller::TheOnlyWorkerAtSecondHand => {
                on_worker(&threaded, |pool| script(pool))
            }
            Caller::Outside => script(&threaded),
        };
        threaded.wait_idle().unwrap();
        let ran = ran.sorted();
        assert!(ran.iter().copied().take(given).eq(0..given), "G1: the items that ran: {ran:?}");
        assert!(ran.is_sorted_by(|a, b| a < b) && ran.iter().all(|&n| n < taken), "G1: {ran:?}");
    });
}
