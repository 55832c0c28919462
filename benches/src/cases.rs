//! Every case, as data.

use std::time::Duration;

use crate::contender::{Shape, Sizing};

/// The cases that share a table and a unit.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Execute,
    Results,
    Latency,
    Grain,
    SmallQueue,
    BelowMax,
    Priority,
    Other,
    Scale,
    Switches,
    Overtaking,
    Trickle,
    Idle,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Execute => "Tiny tasks",
            Self::Results => "Results",
            Self::Latency => "Round trips",
            Self::Grain => "Longer tasks",
            Self::SmallQueue => "Small queues",
            Self::BelowMax => "Below max",
            Self::Priority => "Priorities",
            Self::Other => "Other settings",
            Self::Scale => "Tenfold size",
            Self::Switches => "Context switches",
            Self::Overtaking => "Overtaking",
            Self::Trickle => "Trickle",
            Self::Idle => "Idle",
        }
    }

    pub fn unit(self) -> &'static str {
        match self {
            Self::Latency => "ns from submit to result",
            Self::Switches => "switches per task",
            Self::Overtaking => "a blocked task's place among those submitted from then on",
            Self::Trickle => "ns of CPU per task",
            Self::Idle => "µs of CPU per second",
            _ => "ns per task",
        }
    }
}

/// A peer that lacks a feature, and does not stay out, runs the nearest thing that it has.
#[derive(Clone, Copy, PartialEq)]
pub enum Lacking {
    Competes,
    /// The case's ratio ignores it, but the list of losses does not.
    IsOnlyShown,
    StaysOut,
}

/// What a case needs, and only some pools have.
#[derive(Clone, Copy, PartialEq)]
pub enum Feature {
    Bounded,
    Handles,
    Priority,
    Elastic,
    /// Starts all its threads when built, and joins them when dropped.
    OwnsThreads,
}

#[derive(Clone, Copy)]
pub enum Call {
    Plain,
    Trying,
    Timed,
}

/// A workload that wants no results.
#[derive(Clone, Copy)]
pub enum Load {
    Flood {
        submitters: u64,
        call: Call,
    },
    Grain {
        micros: u64,
    },
    Bursts,
    /// Tasks so slow that the submitters are nearly always blocked.
    Blocked {
        submitters: u64,
    },
    Idle,
    Trickle,
}

/// A workload that waits for results.
#[derive(Clone, Copy)]
pub enum Query {
    SubmitAll,
    Map(Window),
    RoundTrip { pause: Duration },
    BuildAndDrop,
}

/// How many items `map` may have under way.
#[derive(Clone, Copy)]
pub enum Window {
    Default,
    Of(usize),
}

#[derive(Clone, Copy)]
pub enum Workload {
    Small(Load),
    Large(Load),
    /// Priorities as keys, which the pool orders.
    Ranked(Load),
    /// Priorities as tasks that order themselves, in a `BinaryHeap`.
    Heap(Load),
    Results(Query),
    Overtaking,
}

#[derive(Clone)]
pub struct Case {
    pub group: Group,
    pub name: String,
    pub shape: Shape,
    pub workload: Workload,
    /// Tasks in a run; for `Idle`, milliseconds.
    pub size: u64,
    /// The case that this one is ten times the size of.
    pub base: Option<Box<Case>>,
}

impl Case {
    fn new(group: Group, name: &str, shape: Shape, workload: Workload, size: u64) -> Self {
        Self { group, name: name.to_owned(), shape, workload, size, base: None }
    }

    pub fn needs(&self) -> Option<Feature> {
        match self.workload {
            Workload::Ranked(_) | Workload::Heap(_) => Some(Feature::Priority),
            Workload::Results(Query::BuildAndDrop) => Some(Feature::OwnsThreads),
            Workload::Results(_) => Some(Feature::Handles),
            _ if self.shape.sizing != Sizing::Fixed => Some(Feature::Elastic),
            _ => self.shape.capacity.map(|_| Feature::Bounded),
        }
    }

    /// What becomes of a peer that lacks what the case needs.
    pub fn lacking(&self) -> Lacking {
        match (self.group, self.needs()) {
            (Group::SmallQueue | Group::Switches | Group::Overtaking, _) => Lacking::StaysOut,
            (_, Some(Feature::Priority)) => Lacking::StaysOut,
            (Group::Results, _) | (_, Some(Feature::OwnsThreads)) => Lacking::IsOnlyShown,
            _ => Lacking::Competes,
        }
    }

    /// The name of each figure that a run yields.
    pub fn figures(&self) -> Vec<String> {
        match self.group {
            Group::Latency | Group::Overtaking => {
                vec![format!("{}/median", self.name), format!("{}/p99", self.name)]
            }
            _ => vec![self.name.clone()],
        }
    }

    pub fn matches(&self, filter: &str) -> bool {
        self.figures().iter().any(|name| name.contains(filter))
    }

    pub fn with_a_tenth_of_the_work(self) -> Self {
        let base = self.base.map(|base| Box::new(base.with_a_tenth_of_the_work()));
        Self { size: self.size / 10, base, ..self }
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn all() -> Vec<Case> {
    let (priorities, others) = (priorities(), others());
    let scale = scale(others.iter().chain(&priorities[..1]));
    let build = Workload::Results(Query::BuildAndDrop);
    let build = vec![Case::new(Group::Other, "other/build-and-drop", fixed(4), build, 50)];
    let groups = [
        tiny_tasks(),
        results(),
        grains(),
        small_queues(),
        below_max(),
        priorities,
        others,
        build,
        scale,
        blocked_submitters(),
        cpu(),
    ];
    groups.concat()
}

fn fixed(workers: usize) -> Shape {
    Shape { workers, capacity: None, sizing: Sizing::Fixed }
}

fn bounded(workers: usize, capacity: usize) -> Shape {
    Shape { capacity: Some(capacity), ..fixed(workers) }
}

fn flood(submitters: u64) -> Load {
    Load::Flood { submitters, call: Call::Plain }
}

fn tiny_tasks() -> Vec<Case> {
    let mut cases = Vec::new();
    for (queue, capacity) in [("unbounded", None), ("bounded", Some(1024))] {
        for submitters in [1, 4, 16] {
            for workers in [1, 4, 16] {
                let name = format!("execute/{queue}/s{submitters:02}-w{workers:02}");
                let shape = Shape { capacity, ..fixed(workers) };
                let workload = Workload::Small(flood(submitters));
                cases.push(Case::new(Group::Execute, &name, shape, workload, 160_000));
            }
        }
    }
    cases
}

fn results() -> Vec<Case> {
    use Group::{Latency, Results};
    let case =
        |group, name, query, size| Case::new(group, name, fixed(4), Workload::Results(query), size);
    let round_trip = |pause| Query::RoundTrip { pause: Duration::from_millis(pause) };
    vec![
        case(Results, "results/submit-all", Query::SubmitAll, 10_000),
        case(Results, "results/map-wide", Query::Map(Window::Of(10_000)), 10_000),
        case(Results, "results/map-default", Query::Map(Window::Default), 10_000),
        case(Latency, "latency/warm", round_trip(0), 2_000),
        case(Latency, "latency/after-1ms", round_trip(1), 150),
    ]
}

fn grains() -> Vec<Case> {
    let case = |micros| {
        let (name, size) = (format!("grain/{micros}us"), 20_000 * cores() as u64 / micros);
        let workload = Workload::Small(Load::Grain { micros });
        Case::new(Group::Grain, &name, fixed(cores()), workload, size)
    };
    [1, 10, 100].map(case).into()
}

fn small_queues() -> Vec<Case> {
    let mut cases = Vec::new();
    for (capacity, size) in [(0, 2_000), (16, 10_000)] {
        for (submitters, workers) in [(1, 1), (1, 4), (4, 4), (16, 1), (16, 4)] {
            let name = format!("capacity/{capacity}/s{submitters:02}-w{workers:02}");
            let (shape, workload) =
                (bounded(workers, capacity), Workload::Small(flood(submitters)));
            cases.push(Case::new(Group::SmallQueue, &name, shape, workload, size));
        }
    }
    cases
}

/// Workers drain the backlog faster than a submitter can spawn them, and the queue never fills.
fn below_max() -> Vec<Case> {
    const SIZE: usize = 30_000;
    let workers_first = Shape { sizing: Sizing::WorkersFirst, ..fixed(4) };
    let queue_first = Shape { sizing: Sizing::QueueFirst, ..bounded(4, SIZE) };
    let mut cases = Vec::new();
    for (order, shape) in [("workers-first", workers_first), ("queue-first", queue_first)] {
        for submitters in [1, 4] {
            let name = format!("below-max/{order}/s{submitters:02}");
            let workload = Workload::Small(flood(submitters));
            cases.push(Case::new(Group::BelowMax, &name, shape, workload, SIZE as u64));
        }
    }
    cases
}

fn priorities() -> Vec<Case> {
    let case =
        |name, workload| Case::new(Group::Priority, name, bounded(4, 1024), workload, 30_000);
    vec![
        case("priority/ranked", Workload::Ranked(flood(1))),
        case("priority/ranked-s04", Workload::Ranked(flood(4))),
        case("priority/heap", Workload::Heap(flood(1))),
        case("priority/heap-s04", Workload::Heap(flood(4))),
    ]
}

fn others() -> Vec<Case> {
    use Workload::{Large, Small};
    let case = |name, shape, workload| Case::new(Group::Other, name, shape, workload, 30_000);
    let calling = |call| Small(Load::Flood { submitters: 1, call });
    let elastic = Shape { sizing: Sizing::Shrinking, ..fixed(4) };
    vec![
        case("other/plain", fixed(4), Small(flood(1))),
        case("other/large-captures", fixed(4), Large(flood(1))),
        case("other/elastic-bursts", elastic, Small(Load::Bursts)),
        case("other/try", bounded(4, 1024), calling(Call::Trying)),
        case("other/timed", bounded(4, 1024), calling(Call::Timed)),
    ]
}

fn scale<'a>(bases: impl Iterator<Item = &'a Case>) -> Vec<Case> {
    let tenfold = |base: &Case| {
        let (_, setting) = base.name.split_once('/').expect("a name starts with its group");
        let scaled = |what| Case {
            group: Group::Scale,
            name: format!("scale/{setting}/{what}-x10"),
            base: Some(Box::new(base.clone())),
            ..base.clone()
        };
        let wide = Shape { workers: 10 * base.shape.workers, ..base.shape };
        [
            Case { size: 10 * base.size, ..scaled("tasks") },
            Case { shape: wide, ..scaled("workers") },
        ]
    };
    bases.flat_map(tenfold).collect()
}

fn blocked_submitters() -> Vec<Case> {
    let switches = |(capacity, submitters, workers)| {
        let name = format!("switches/{capacity}/s{submitters:02}-w{workers:02}");
        let workload = Workload::Small(Load::Blocked { submitters });
        Case::new(Group::Switches, &name, bounded(workers, capacity), workload, 400)
    };
    let mut cases = Vec::from([(0, 16, 1), (16, 4, 1), (16, 16, 1), (16, 16, 4)].map(switches));
    let name = "overtaking/16";
    cases.push(Case::new(Group::Overtaking, name, bounded(1, 16), Workload::Overtaking, 100));
    cases
}

fn cpu() -> Vec<Case> {
    let case = |group, name, load| Case::new(group, name, fixed(4), Workload::Small(load), 50);
    vec![
        case(Group::Trickle, "cpu/trickle", Load::Trickle),
        case(Group::Idle, "cpu/idle", Load::Idle),
    ]
}
