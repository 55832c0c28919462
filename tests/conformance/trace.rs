//! Reads what `Recorder.java` writes.

use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use selvedge::{Builder, Growth, Pool};

/// One executor's life, from its construction to its termination.
#[derive(Debug, PartialEq)]
pub struct Trace {
    pub settings: Settings,
    pub steps: Vec<Step>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Settings {
    pub core: usize,
    max: usize,
    capacity: Option<usize>,
    prestart: bool,
    /// Whether the keep-alive is zero. Otherwise it outlasts the trace.
    pub retire: bool,
}

#[derive(Debug, PartialEq)]
pub struct Step {
    pub line: usize,
    pub action: Action,
    /// `answer | workers | queued | running tasks | state`, as the JDK had them once settled.
    pub outcome: String,
}

/// The numbers name tasks.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Action {
    Build,
    Offer(u32),
    Displace(u32),
    OfferOrRun(u32),
    Finish(u32),
    Shutdown,
    ShutdownNow,
}

pub fn parse(text: &str) -> Result<Vec<Trace>> {
    let mut traces = Vec::new();
    for (line, text) in (1..).zip(text.trim_start_matches('\u{feff}').lines()) {
        parse_line(&mut traces, line, text).with_context(|| format!("line {line}: {text:?}"))?;
    }
    ensure!(!traces.is_empty(), "the file holds no trace");
    for (number, trace) in (1..).zip(&traces) {
        let ended = trace.steps.last().is_some_and(|step| step.outcome.ends_with("| ended"));
        ensure!(ended, "trace {number} stops before its pool has ended");
    }
    Ok(traces)
}

fn parse_line(traces: &mut Vec<Trace>, line: usize, text: &str) -> Result<()> {
    if let Some(settings) = text.strip_prefix("pool ") {
        traces.push(Trace { settings: Settings::parse(settings)?, steps: Vec::new() });
    } else if !text.is_empty() && !text.starts_with('#') {
        let (action, outcome) = text.split_once(" | ").context("no outcome")?;
        let step = Step { line, action: Action::parse(action)?, outcome: outcome.to_owned() };
        traces.last_mut().context("a step before any pool")?.steps.push(step);
    }
    Ok(())
}

impl Settings {
    fn parse(text: &str) -> Result<Self> {
        let field = |name| {
            let value = text.split(' ').find_map(|field| field.strip_prefix(name));
            value.with_context(|| format!("no {name}"))
        };
        Ok(Self {
            core: field("core=")?.parse()?,
            max: field("max=")?.parse()?,
            capacity: match field("capacity=")? {
                "unbounded" => None,
                capacity => Some(capacity.parse()?),
            },
            prestart: field("prestart=")?.parse()?,
            retire: field("retire=")?.parse()?,
        })
    }

    pub fn builder(self, growth: Growth) -> Builder {
        let builder = Pool::builder()
            .core_workers(self.core)
            .max_workers(self.max)
            .growth(growth)
            .prestart(self.prestart)
            .keep_alive(if self.retire { Duration::ZERO } else { Duration::MAX });
        match self.capacity {
            Some(capacity) => builder.queue_capacity(capacity),
            None => builder.unbounded_queue(),
        }
    }
}

impl Action {
    fn parse(text: &str) -> Result<Self> {
        Ok(match text.split(' ').collect::<Vec<_>>()[..] {
            ["build"] => Self::Build,
            ["offer", id] => Self::Offer(id.parse()?),
            ["displace", id] => Self::Displace(id.parse()?),
            ["offer-or-run", id] => Self::OfferOrRun(id.parse()?),
            ["finish", id] => Self::Finish(id.parse()?),
            ["shutdown"] => Self::Shutdown,
            ["shutdown-now"] => Self::ShutdownNow,
            _ => bail!("unknown step"),
        })
    }
}
