//! A pool's settings as Rust.

use super::ops::wrapper;
use super::{Lines, aside, block, indented, limit};
use crate::program::{Fault, Hooks, Launch, Life, Op, Order, Program, Settings, Spawner};

impl Program {
    pub(super) fn declaration(&self, id: usize) -> String {
        let pool = match self.pools[id].queue {
            Order::Fifo => "Pool",
            Order::TypedFifo | Order::BulkyFifo => "Pool<Keyed<()>>",
            Order::Stack(_) => "Pool<Job, Stack>",
            Order::TypedStack(_) => "Pool<Keyed<()>, Stack<Keyed<()>>>",
            Order::Heap => "Pool<Keyed<()>, BinaryHeap<Keyed<()>>>",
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
        let stacks = |n| format!("// A spawn fails while {n} workers are unjoined.");
        lines.extend(settings.stacks.map(stacks));
        let shells = "// A task whose job has been withdrawn panics in its destructor.";
        lines.extend(settings.shells_panic.then(|| shells.to_owned()));
        let last_calls = self.by_thread(id, "nth", |life| self.ops(&life.in_c_library));
        lines.extend(aside("A C library's destructor, on the nth thread", last_calls));
        lines.extend(self.spawner(id));
        if settings.hooks == Hooks::Set {
            lines.extend(self.hooks(id));
        }
        if !settings.on_panic.is_empty() {
            let first = format!("if POOL{id}.is_first_report() {{");
            let calls = block(&first, self.ops(&settings.on_panic), "}");
            lines.extend(block(".on_panic(|_| {", calls, "})"));
        }
        lines.extend(self.last_call(id));
        let builder = [vec!["Pool::builder()".to_owned()], indented(lines)].concat();
        block(&format!("POOL{id}.build(|| {{"), builder, "});")
    }

    /// The call that builds the pool, with the tasks that its queue holds.
    fn last_call(&self, id: usize) -> Lines {
        let Settings { queue, ref held, .. } = self.pools[id];
        let (open, close) = match queue {
            Order::Fifo if held.is_empty() => return vec![".build()".to_owned()],
            Order::TypedFifo | Order::BulkyFifo if held.is_empty() => {
                return vec![".build_for()".to_owned()];
            }
            Order::Ranked => return vec![".build_ranked()".to_owned()],
            Order::Fifo | Order::TypedFifo | Order::BulkyFifo => ("VecDeque::from", String::new()),
            Order::Stack(flaw) | Order::TypedStack(flaw) => {
                ("Stack::new", format!(", Flaw::{flaw:?}, |_| ()"))
            }
            Order::Heap => ("BinaryHeap::from", String::new()),
        };
        let tasks = held.iter().flat_map(|held| {
            let (before, after) = wrapper(queue, held.script.key);
            let job = if held.has_handle { "with_kept_handle" } else { "Job::from" };
            self.task(&format!("{before}{job}("), &held.script, &format!("){after},"))
        });
        block(&format!(".build_with_queue({open}(vec!["), tasks.collect(), &format!("]{close}))"))
    }

    /// The function that wakers call. Each does only the part for the pool that has its job.
    pub(super) fn on_wake(&self) -> Lines {
        let parts = self.pools.iter().enumerate().flat_map(|(id, pool)| {
            let mut lines = self.callback(&pool.on_wake);
            if !lines.is_empty() {
                lines.insert(0, format!("// For a job of POOL{id}:"));
            }
            lines
        });
        block("\nfn on_wake() {", parts.collect(), "}")
    }

    fn spawner(&self, id: usize) -> Lines {
        let settings = &self.pools[id];
        if settings.spawner == Spawner::Os {
            let comment = |nth| match settings.life(nth).fault {
                Some(Fault::SpawnFails(kind)) => {
                    Some(format!("// The OS cannot spawn thread {nth}: {kind:?}."))
                }
                _ => None,
            };
            return (0..settings.lives.len()).filter_map(comment).collect();
        }
        let spawns = self.by_thread(id, "nth", |life| {
            let mut lines = self.ops(&life.on_spawn);
            lines.extend(match life.fault {
                Some(Fault::SpawnFails(kind)) => {
                    Some(format!("return Err(ErrorKind::{kind:?}.into());"))
                }
                Some(Fault::SpawnPanics) => Some("panic!();".to_owned()),
                _ => None,
            });
            lines
        });
        let first = vec![format!("let nth = POOL{id}.next_thread();")];
        let last = block("builder.spawn(numbered(nth, move || {", self.around_body(id), "}))");
        block(".spawn_with(|_, builder, body| {", [first, spawns, last].concat(), "})")
    }

    fn around_body(&self, id: usize) -> Lines {
        let before = self.by_thread(id, "nth", |life| {
            let drops = life.fault == Some(Fault::BodyDropped);
            let drop = drops.then(|| "return drop(body);".to_owned());
            let calls = self.ops(&life.before_body).into_iter().chain(drop);
            self.local("WRAPPERS", &life.on_wrapper_exit).into_iter().chain(calls).collect()
        });
        let after = self.by_thread(id, "nth", |life| {
            self.ops(&life.after_body)
                .into_iter()
                .chain(panic(life, Fault::WrapperPanics))
                .collect()
        });
        [before, vec!["body();".to_owned()], after].concat()
    }

    fn hooks(&self, id: usize) -> Lines {
        let nth = format!("POOL{id}.nth_thread()");
        let start = self.by_thread(id, &nth, |life| {
            let mut lines = self.local("HOOKS", &life.on_exit);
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

    /// Sets one of the prelude's thread-locals, if its destructor has calls to make.
    fn local(&self, name: &str, calls: &[Op]) -> Lines {
        if calls.is_empty() {
            return Vec::new();
        }
        block(&format!("{name}_LOCAL.set(Some(OnDrop(|| {{"), self.ops(calls), "})));")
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

fn panic(life: &Life, fault: Fault) -> Option<String> {
    (life.fault == Some(fault)).then(|| "panic!();".to_owned())
}
