//! Every case, as data.

use std::time::Duration;

use crate::contender::Shape;

/// The cases that share a table, a unit and a target.
#[derive(Clone, Copy, PartialEq)]
pub enum Group {
    Execute,
    Handles,
    Latency,
    Grain,
    Variant,
    Scale,
    Idle,
    Trickle,
}

impl Group {
    pub fn title(self) -> &'static str {
        match self {
            Self::Execute => "Tiny tasks, in ns per task",
            Self::Handles => "Results, in ns per task",
            Self::Latency => "One submit and join at a time, in ns",
            Self::Grain => "Longer tasks, in ns per task (share of ideal)",
            Self::Variant => "Other settings, in ns per task or per pool built",
            Self::Scale => "Ten times the tasks or workers, in ns per task",
            Self::Idle => "Idle, in µs of CPU per second",
            Self::Trickle => "One task per millisecond, in ns of CPU per task",
        }
    }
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
    Flood { submitters: u64, call: Call },
    Grain { micros: u64 },
    Bursts,
    Idle,
    Trickle,
}

/// A workload that waits for results.
#[derive(Clone, Copy)]
pub enum Query {
    SubmitAll,
    Map,
    RoundTrip { pause: Duration },
    BuildAndDrop,
}

#[derive(Clone, Copy)]
pub enum Workload {
    Small(Load),
    Large(Load),
    Ranked(Load),
    Results(Query),
}

pub struct Case {
    pub group: Group,
    pub name: String,
    pub shape: Shape,
    pub workload: Workload,
    /// Tasks in a run; for `Idle`, milliseconds.
    pub size: u64,
}

impl Case {
    pub fn needs(&self) -> Option<Feature> {
        match self.workload {
            Workload::Ranked(_) => Some(Feature::Priority),
            Workload::Results(Query::BuildAndDrop) => Some(Feature::OwnsThreads),
            Workload::Results(_) => Some(Feature::Handles),
            _ if self.shape.elastic => Some(Feature::Elastic),
            _ => self.shape.capacity.map(|_| Feature::Bounded),
        }
    }

    /// Whether a peer that lacks what the case needs may still be its fastest peer.
    pub fn is_open(&self) -> bool {
        self.group != Group::Handles && self.needs() != Some(Feature::OwnsThreads)
    }

    /// The name of each figure that a run yields.
    pub fn figures(&self) -> Vec<String> {
        match self.group {
            Group::Latency => vec![format!("{}/median", self.name), format!("{}/p99", self.name)],
            _ => vec![self.name.clone()],
        }
    }

    /// The case that this one is ten times the size of.
    pub fn base(&self) -> Option<String> {
        let (variant, _) = self.name.strip_prefix("scale/")?.split_once('/')?;
        Some(format!("other/{variant}"))
    }

    /// The ns per task of a pool that costs nothing and keeps every core busy.
    pub fn ideal(&self) -> Option<f64> {
        let Workload::Small(Load::Grain { micros }) = self.workload else { return None };
        Some(micros as f64 * 1e3 / self.shape.workers as f64)
    }
}

pub fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

pub fn all() -> Vec<Case> {
    use Group::{Execute, Grain, Handles, Idle, Latency, Scale, Trickle, Variant};
    use Workload::{Large, Ranked, Results, Small};

    let fixed = |workers| Shape { workers, capacity: None, elastic: false };
    let bounded = |workers| Shape { capacity: Some(1024), ..fixed(workers) };
    let flood = |submitters, call| Load::Flood { submitters, call };
    let single = flood(1, Call::Plain);
    let round_trip = |pause| Results(Query::RoundTrip { pause: Duration::from_millis(pause) });

    let mut cases = Vec::new();
    let mut add = |group, name: &str, shape, workload, size| {
        cases.push(Case { group, name: name.to_owned(), shape, workload, size });
    };
    for (queue, capacity) in [("unbounded", None), ("bounded", bounded(1).capacity)] {
        for submitters in [1, 4, 16] {
            for workers in [1, 4, 16] {
                let name = format!("execute/{queue}/s{submitters:02}-w{workers:02}");
                let shape = Shape { capacity, ..fixed(workers) };
                add(Execute, &name, shape, Small(flood(submitters, Call::Plain)), 160_000);
            }
        }
    }
    add(Handles, "results/submit-all", fixed(4), Results(Query::SubmitAll), 10_000);
    add(Handles, "results/map", fixed(4), Results(Query::Map), 10_000);
    add(Latency, "latency/warm", fixed(4), round_trip(0), 2_000);
    add(Latency, "latency/after-1ms", fixed(4), round_trip(1), 200);
    for micros in [1, 10, 100] {
        let (name, size) = (format!("grain/{micros}us"), 20_000 * cores() as u64 / micros);
        add(Grain, &name, fixed(cores()), Small(Load::Grain { micros }), size);
    }
    let elastic = Shape { elastic: true, ..fixed(4) };
    let variants = [
        ("plain", fixed(4), Small(single)),
        ("large-captures", fixed(4), Large(single)),
        ("priority", bounded(4), Ranked(single)),
        ("elastic-bursts", elastic, Small(Load::Bursts)),
        ("try", bounded(4), Small(flood(1, Call::Trying))),
        ("timed", bounded(4), Small(flood(1, Call::Timed))),
    ];
    for (name, shape, workload) in variants {
        add(Variant, &format!("other/{name}"), shape, workload, 50_000);
    }
    add(Variant, "other/build-and-drop", fixed(4), Results(Query::BuildAndDrop), 50);
    for (name, shape, workload) in variants {
        add(Scale, &format!("scale/{name}/tasks-x10"), shape, workload, 500_000);
        let wide = Shape { workers: 40, ..shape };
        add(Scale, &format!("scale/{name}/workers-x10"), wide, workload, 50_000);
    }
    add(Idle, "cpu/idle", fixed(4), Small(Load::Idle), 50);
    add(Trickle, "cpu/trickle", fixed(4), Small(Load::Trickle), 50);
    cases
}
