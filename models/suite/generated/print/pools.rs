//! A pool's settings as Rust.

use super::{block, indented, limit, Lines};
use crate::program::{Fault, Hooks, Launch, Life, Order, Program, Settings, Spawner};

impl Program {
    pub(super) fn declaration(&self, id: usize) -> String {
        let pool = match self.pools[id].queue {
            Order::Fifo => "Pool",
            Order::Stack | Order::FlakyStack => "Pool<Job, Stack>",
            Order::Heap => "Pool<Keyed, BinaryHeap<Keyed>>",
            Order::Ranked => "RankedPool<Key>",
        };
        format!("static POOL{id}: Shared<{pool}> = Shared::new();")
    }

    pub(super) fn build(&self, id: usize) -> Lines {
        let settings = &self.pools[id];
        let Settings { core, max, growth, .. } = settings;
        let mut lines = vec![
            format!(".core_workers({core}).max_workers({max}).growth(Growth::{growth:?})"),
            settings
                .capacity
                .map_or(".unbounded_queue()".to_owned(), |n| format!(".queue_capacity({n})")),
            format!(".keep_alive({})", limit(settings.keep_alive)),
        ];
        lines.extend(match settings.launch {
            Launch::Prestart => None,
            Launch::Lazy => Some(".prestart(false)".to_owned()),
            Launch::Inline => Some(".inline()".to_owned()),
        });
        lines.extend(self.spawner(id));
        if settings.hooks == Hooks::Set {
            lines.extend(self.hooks(id));
        }
        if !settings.on_panic.is_empty() {
            let first = format!("if POOL{id}.is_first_report() {{");
            let calls = block(&first, self.ops(&settings.on_panic), "}");
            lines.extend(block(".on_panic(|_| {", calls, "})"));
        }
        let build = match settings.queue {
            Order::Fifo => ".build()",
            Order::Stack => ".build_with_queue(Stack::default())",
            Order::FlakyStack => ".build_with_queue(Stack::flaky())",
            Order::Heap => ".build_with_queue(BinaryHeap::new())",
            Order::Ranked => ".build_ranked()",
        };
        lines.push(build.to_owned());
        let builder = [vec!["Pool::builder()".to_owned()], indented(lines)].concat();
        block(&format!("POOL{id}.build(|| {{"), builder, "});")
    }

    fn spawner(&self, id: usize) -> Lines {
        let settings = &self.pools[id];
        if settings.spawner == Spawner::Os {
            let fails = |&nth: &usize| settings.life(nth).fault == Some(Fault::SpawnFails);
            let failing = (0..settings.lives.len()).filter(fails);
            return failing.map(|nth| format!("// The OS cannot spawn thread {nth}.")).collect();
        }
        let spawns = self.by_thread(id, "nth", |life| {
            let mut lines = self.ops(&life.on_spawn);
            lines.extend(match life.fault {
                Some(Fault::SpawnFails) => Some("return Err(WouldBlock.into());".to_owned()),
                Some(Fault::SpawnPanics) => Some("panic!();".to_owned()),
                Some(Fault::BodyDropped) => Some("return builder.spawn(|| drop(body));".to_owned()),
                _ => None,
            });
            lines
        });
        let first = vec![format!("let nth = POOL{id}.next_thread();")];
        let last = vec!["builder.spawn(numbered(nth, body))".to_owned()];
        block(".spawn_with(|_, builder, body| {", [first, spawns, last].concat(), "})")
    }

    fn hooks(&self, id: usize) -> Lines {
        let nth = format!("POOL{id}.nth_thread()");
        let panic =
            |life: &Life, fault| (life.fault == Some(fault)).then(|| "panic!();".to_owned());
        let start = self.by_thread(id, &nth, |life| {
            let mut lines = Vec::new();
            if !life.on_exit.is_empty() {
                lines = block("on_thread_exit(|| {", self.ops(&life.on_exit), "});");
            }
            lines.extend(self.ops(&life.on_start));
            lines.extend(panic(life, Fault::StartHookPanics));
            lines
        });
        let stop = self.by_thread(id, &nth, |life| {
            self.ops(&life.on_stop).into_iter().chain(panic(life, Fault::StopHookPanics)).collect()
        });
        [block(".on_worker_start(|_| {", start, "})"), block(".on_worker_stop(|_| {", stop, "})")]
            .concat()
    }

    /// A branch for each thread that has any lines. `number` is the Rust for the thread's number.
    fn by_thread(&self, id: usize, number: &str, lines: impl Fn(&Life) -> Lines) -> Lines {
        let settings = &self.pools[id];
        let lives = (0..settings.lives.len()).map(|nth| (nth, lines(&settings.life(nth))));
        let lives = lives.filter(|(_, lines)| !lines.is_empty());
        lives
            .flat_map(|(nth, lines)| block(&format!("if {number} == {nth} {{"), lines, "}"))
            .collect()
    }
}
