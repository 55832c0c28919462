//! A pool's settings as Rust.

use super::ops::wrapper;
use super::{Lines, aside, block, indented, limit};
use crate::program::{Fault, Life, Op, Order, Program, Settings, Spawner};
use crate::spelling::Setter;

impl Program {
    pub(super) fn declaration(&self, id: usize) -> String {
        let pool = match self.pools[id].queue {
            Order::Fifo => "Pool",
            Order::TypedFifo | Order::BulkyFifo => "Pool<Keyed<()>>",
            Order::Stack(_) => "Pool<Job, Stack>",
            Order::TypedStack(_) => "Pool<Keyed<()>, Stack<Keyed<()>>>",
            Order::Heap => "Pool<Keyed<()>, BinaryHeap<Keyed<()>>>",
            Order::Ranked => "RankedPool<Rank>",
            Order::BulkyRanked => "RankedPool<Rank<Bulk>>",
        };
        format!("static POOL{id}: Shared<{pool}> = Shared::new();")
    }

    pub(super) fn build(&self, id: usize) -> Lines {
        let settings = &self.pools[id];
        let mut lines: Lines = settings.setters(id).into_iter().map(call).collect();
        if let Some((mistaken, _)) = settings.mistaken_setters(id) {
            let last = mistaken.last().copied().map(call);
            lines.extend(aside("A first build fails, as it also has", Vec::from_iter(last)));
        }
        let stacks = |n| format!("// A spawn fails while {n} workers are unjoined.");
        lines.extend(settings.stacks.map(stacks));
        let shells = "// A task whose job has been withdrawn panics in its destructor.";
        lines.extend(settings.shells_panic.then(|| shells.to_owned()));
        let nested =
            |nth| format!("// Thread {nth}'s own calls come from a task of an inline pool.");
        let lives = settings.lives.iter().enumerate();
        lines.extend(lives.filter(|(_, life)| life.is_in_a_task).map(|(nth, _)| nested(nth)));
        let last_calls = self.by_thread(id, "nth", |life| self.ops(&life.in_c_library));
        lines.extend(aside("A C library's destructor, on the nth thread", last_calls));
        lines.extend(self.spawner(id));
        lines.extend(self.hooks(id));
        if settings.hooks.panic {
            let first = format!("if POOL{id}.is_first_report() {{");
            let calls = (!settings.on_panic.is_empty())
                .then(|| block(&first, self.ops(&settings.on_panic), "}"));
            lines.extend(block(".on_panic(|_| {", calls.unwrap_or_default(), "})"));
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
            Order::Ranked | Order::BulkyRanked => return vec![".build_ranked()".to_owned()],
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
            let late = if life.fails_late { "spawn(body); " } else { "" };
            lines.extend(match life.fault {
                Some(Fault::SpawnFails(kind)) => {
                    Some(format!("{late}return Err(ErrorKind::{kind:?}.into());"))
                }
                Some(Fault::SpawnPanics) => Some(format!("{late}panic!();")),
                Some(Fault::SpawnDropsBody) => Some("body = Box::new(|| ());".to_owned()),
                _ => None,
            });
            lines
        });
        let first = vec![format!("let nth = POOL{id}.next_thread();")];
        let last = block("builder.spawn(numbered(nth, move || {", self.around_body(id), "}))");
        block(".spawn_with(|_, builder, mut body| {", [first, spawns, last].concat(), "})")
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
        let hooks = self.pools[id].hooks;
        let mut lines = match hooks.start {
            true => block(".on_worker_start(|_| {", start, "})"),
            false => aside("In each thread's first task", start),
        };
        if hooks.stop {
            lines.extend(block(".on_worker_stop(|_| {", stop, "})"));
        }
        lines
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

fn call(setter: Setter) -> String {
    match setter {
        Setter::Workers(workers) => format!(".workers({workers})"),
        Setter::Core(core) => format!(".core_workers({core})"),
        Setter::Max(max) => format!(".max_workers({max})"),
        Setter::Capacity(Some(capacity)) => format!(".queue_capacity({capacity})"),
        Setter::Capacity(None) => ".unbounded_queue()".to_owned(),
        Setter::Growth(growth) => format!(".growth(Growth::{growth:?})"),
        Setter::KeepAlive(idle) => format!(".keep_alive({})", limit(idle)),
        Setter::Prestart(prestart) => format!(".prestart({prestart})"),
        Setter::Inline => ".inline()".to_owned(),
        Setter::Name(name) => format!(".name({name:?})"),
        Setter::StackSize(bytes) => format!(".stack_size({bytes})"),
    }
}
