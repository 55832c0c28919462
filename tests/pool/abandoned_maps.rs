//! A map that ends early cancels each item that has not started, whatever has become of the others.

use std::iter::from_fn;
use std::thread;

use selvedge::{Job, Pool, Task};

use crate::cases::{check_each, product};
use crate::fixtures::*;
use crate::sequences::sequences;

/// How far an item in flight has got.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Queued,
    HandedBack,
    Running,
    Returned,
    /// The destructor of its result panics.
    ReturnedABomb,
    Panicked,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum PoolIs {
    Running,
    ShutDown,
    /// It is shut down, and the map has met a refusal.
    Refusing,
}

#[derive(Clone, Copy, Debug)]
enum Ending {
    Drop,
    IntoRest,
}

/// Takes the jobs out of a full queue, oldest first, and leaves it empty.
fn displace(pool: &Pool, jobs: usize) -> Vec<Job> {
    let (fillers, handles): (Vec<_>, Vec<_>) = (0..jobs).map(|_| Job::with_handle(|| ())).unzip();
    let displace = |filler| pool.force_execute(filler).unwrap().unwrap();
    let displaced = Vec::from_iter(fillers.into_iter().map(displace));
    assert!(handles.iter().all(|handle| handle.cancel()));
    displaced
}

fn check((others, (state, ending)): (Vec<Item>, (PoolIs, Ending))) {
    // The first item's result is taken.
    let items = [vec![Item::Returned], others].concat();
    let (builder, panics) = reporting(fixed(1, items.len()));
    let (pool, ran, mut handed_back) = (start(builder), Log::new(), Vec::new());
    thread::scope(|scope| {
        let (_busy, running) = (hold(&pool, 1), Gate::new());
        // This comes after the input's last item, when all are in the queue.
        let arrange = || {
            for (job, item) in displace(&pool, items.len()).into_iter().zip(&items) {
                match item {
                    Item::Queued => pool.execute(job).unwrap(),
                    Item::HandedBack => handed_back.push(job),
                    Item::Running => _ = scope.spawn(|| job.run()),
                    _ => job.run(),
                }
            }
            running.wait_for(items.iter().filter(|&&item| item == Item::Running).count());
            (state != PoolIs::Running).then(|| pool.shutdown());
            (state == PoolIs::Refusing).then_some((items.len(), Item::Queued))
        };
        let (log, pass) = (ran.hook(), running.pass());
        let call = move |(n, item)| {
            log(n);
            (item == Item::Running).then(&pass);
            (item == Item::Panicked).then(|| fail("item"));
            (item == Item::ReturnedABomb).then(|| on_drop(|| fail("result")))
        };
        let input = items.iter().copied().enumerate().chain(from_fn(arrange));
        let mut map = pool.map(input, call).window(usize::MAX);
        assert!(map.next().unwrap().is_ok());
        // A result belongs to the map's owner, and so does a panic from dropping it.
        unwinds(|| match ending {
            Ending::Drop => drop(map),
            Ending::IntoRest => drop(map.into_rest()),
        });
        assert_eq!(pool.stats().queued, 0, "G14: a map that has ended leaves an item in the queue");
    });
    handed_back.into_iter().for_each(Task::run);
    terminate(&pool);
    let started =
        (0..items.len()).filter(|&n| !matches!(items[n], Item::Queued | Item::HandedBack));
    assert_eq!(ran.sorted(), Vec::from_iter(started), "G14: the items that ran");
    let reported = panics.entries().into_iter().filter(|&message| message == "item").count();
    let panicked = items.iter().filter(|&&item| item == Item::Panicked).count();
    assert_eq!(reported, panicked, "G12: the panics reported");
}

/// G12, G14
#[test]
fn it_cancels_every_unstarted_item() {
    use Item::*;
    let mut items = sequences(&[Queued, HandedBack, Running, Returned, ReturnedABomb, Panicked], 3);
    // A second would panic during the first, and Rust would abort.
    items.retain(|items| items.iter().filter(|&&item| item == ReturnedABomb).count() < 2);
    let states = [PoolIs::Running, PoolIs::ShutDown, PoolIs::Refusing];
    check_each(product(items, product(states, [Ending::Drop, Ending::IntoRest])), check);
}
