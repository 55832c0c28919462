//! A program as Rust, for a person to read. `perform.rs` and `run.rs` say what it leaves out.

use std::fmt;
use std::time::Duration;

use harness::{LONG, SHORT};

use crate::history::What;
use crate::program::*;
use crate::words::method;

type Lines = Vec<String>;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut lines = Vec::new();
        for (id, count) in self.latches.iter().enumerate() {
            lines.push(format!("let latch{id} = Latch::new({count});"));
        }
        for (id, settings) in self.pools.iter().enumerate() {
            lines.push(format!("let pool{id} = Pool::builder()"));
            lines.extend(indented(self.builder(settings)));
        }
        for round in &self.rounds {
            lines.extend(
                round.callers.iter().flat_map(|ops| block("spawn(|| {", self.ops(ops), "});")),
            );
            lines.push("until_quiet();".to_owned());
            lines.extend(match round.then {
                Pause::None => None,
                Pause::Brief => Some("pass_time(LONG * 3 / 5);".to_owned()),
                Pause::Long => Some("pass_time(LONG); // until no timed wait is left".to_owned()),
            });
        }
        lines.push(
            "// The latches open, time passes, and the pools are shut down and dropped.".to_owned(),
        );
        f.write_str(&lines.join("\n"))
    }
}

fn indented(lines: Lines) -> Lines {
    lines.iter().map(|line| format!("    {line}")).collect()
}

fn block(open: &str, inside: Lines, close: &str) -> Lines {
    if inside.is_empty() {
        return vec![format!("{open}{close}")];
    }
    [vec![open.to_owned()], indented(inside), vec![close.to_owned()]].concat()
}

fn limit(limit: Duration) -> &'static str {
    match limit {
        LONG => "LONG",
        SHORT => "SHORT",
        Duration::ZERO => "Duration::ZERO",
        _ => "Duration::MAX",
    }
}

fn key(key: Key) -> String {
    key.0.map_or("NAN".to_owned(), |key| key.to_string())
}

fn disposed(disposal: Disposal) -> &'static str {
    match disposal {
        Disposal::Drop => "",
        Disposal::Run => ".into_iter().for_each(Task::run)",
    }
}

impl Program {
    fn builder(&self, settings: &Settings) -> Lines {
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
        let spawns = self.by_thread(settings, |life| {
            let mut lines = self.ops(&life.on_spawn);
            lines.extend(match life.fault {
                Some(Fault::SpawnFails) => Some("return Err(WouldBlock.into());".to_owned()),
                Some(Fault::SpawnPanics) => Some("panic!();".to_owned()),
                Some(Fault::BodyDropped) => Some("return builder.spawn(|| drop(body));".to_owned()),
                _ => None,
            });
            lines
        });
        if !spawns.is_empty() {
            let body = [spawns, vec!["builder.spawn(body)".to_owned()]].concat();
            lines.extend(block(".spawn_with(|_, builder, body| {", body, "})"));
        }
        if settings.hooks == Hooks::Set {
            let panic =
                |life: &Life, fault| (life.fault == Some(fault)).then(|| "panic!();".to_owned());
            let start = self.by_thread(settings, |life| {
                let mut lines = Vec::new();
                if !life.on_exit.is_empty() {
                    lines = block("on_thread_exit(|| {", self.ops(&life.on_exit), "});");
                }
                lines
                    .into_iter()
                    .chain(self.ops(&life.on_start))
                    .chain(panic(life, Fault::StartHookPanics))
                    .collect()
            });
            let stop = self.by_thread(settings, |life| {
                self.ops(&life.on_stop)
                    .into_iter()
                    .chain(panic(life, Fault::StopHookPanics))
                    .collect()
            });
            lines.extend(block(".on_worker_start(|_| {", start, "})"));
            lines.extend(block(".on_worker_stop(|_| {", stop, "})"));
        }
        let build = match settings.queue {
            Order::Fifo => ".build()?;",
            Order::Stack => ".build_with_queue(Stack::default())?;",
            Order::FlakyStack => ".build_with_queue(Stack::flaky())?;",
            Order::Heap => ".build_with_queue(BinaryHeap::new())?;",
            Order::Ranked => ".build_ranked()?;",
        };
        lines.push(build.to_owned());
        lines
    }

    fn by_thread(&self, settings: &Settings, lines: impl Fn(&Life) -> Lines) -> Lines {
        let lives = (0..settings.lives.len()).map(|nth| (nth, lines(&settings.life(nth))));
        let lives = lives.filter(|(_, lines)| !lines.is_empty());
        lives
            .flat_map(|(nth, lines)| block(&format!("if nth_thread() == {nth} {{"), lines, "}"))
            .collect()
    }

    fn ops(&self, ops: &[Op]) -> Lines {
        ops.iter().flat_map(|op| self.op(op)).collect()
    }

    fn script(&self, script: &Script) -> Lines {
        let mut lines = self.ops(&script.ops);
        lines.extend(match script.ending {
            Ending::Returns => None,
            Ending::Panics => Some("panic!();".to_owned()),
            Ending::PanicsIfDropped => Some("mem::forget(panics_when_dropped);".to_owned()),
        });
        lines
    }

    fn op(&self, op: &Op) -> Lines {
        let line = match *op {
            Op::Submit { pool, form, ref task, times: 1 } => return self.submit(pool, form, task),
            Op::Submit { pool, form, ref task, times } => {
                return block(
                    &format!("for _ in 0..{times} {{"),
                    self.submit(pool, form, task),
                    "}",
                );
            }
            Op::Map { pool, .. } if !self.pools[pool].queue.has_map() => return Vec::new(),
            Op::Map { pool, window, ref task, items } => {
                let window = window.map(|window| format!(".window({window})")).unwrap_or_default();
                let open = format!("pool{pool}.map(0..{items}, |_| {{");
                return block(&open, self.script(task), &format!("}}){window}.for_each(drop);"));
            }
            Op::Pool(pool, PoolOp::Drop) => format!("drop(pool{pool});"),
            Op::Pool(pool, op) => {
                let (arguments, then) = match op {
                    PoolOp::WaitIdle(Some(time)) | PoolOp::WaitTerminated(Some(time)) => {
                        (limit(time).to_owned(), "")
                    }
                    PoolOp::Resize { core, max } => (format!("{core}, {max}"), ""),
                    PoolOp::ShutdownNow(disposal) => (String::new(), disposed(disposal)),
                    _ => (String::new(), ""),
                };
                format!("pool{pool}.{}({arguments}){then};", method(What::Pool(pool, op)))
            }
            Op::Handle(nth, HandleOp::Drop) => format!("drop(handles.newest({nth}));"),
            Op::Handle(nth, op) => {
                let argument = match op {
                    HandleOp::Wait(time) => limit(time),
                    HandleOp::Poll => "context",
                    _ => "",
                };
                format!("handles.newest({nth}).{}({argument});", method(What::Handle(nth, op)))
            }
            Op::Latch(latch, op) => {
                let argument = if let LatchOp::Wait(Some(time)) = op { limit(time) } else { "" };
                format!("latch{latch}.{}({argument});", method(What::Latch(latch, op)))
            }
            Op::StopRequested => "stop_requested();".to_owned(),
        };
        vec![line]
    }

    fn submit(&self, pool: usize, form: Form, task: &Script) -> Lines {
        let queue = self.pools[pool].queue;
        let form = form.on(queue);
        let mut method = method(What::Submit(0, form)).to_owned();
        let (mut open, mut close) = ("|| {".to_owned(), "}".to_owned());
        if let (Order::Ranked, Form::Submit(_)) = (queue, form) {
            method = method.replace("submit", "submit_ranked");
            open = format!("{}, {open}", key(task.key));
        } else if let (Order::Heap, Form::Submit(_)) = (queue, form) {
            method = method.replace("submit", "execute");
            (open, close) =
                (format!("Keyed::new({}, handles.keep({open}", key(task.key)), "}))".to_owned());
        } else if queue.has_keys() {
            let wrapper = if queue == Order::Ranked { "Ranked" } else { "Keyed" };
            (open, close) = (format!("{wrapper}::new({}, {open}", key(task.key)), "})".to_owned());
        }
        if let Patience::For(time) = form.patience() {
            close = format!("{close}, {}", limit(time));
        }
        let (before, after) = match form {
            Form::Submit(_) if queue != Order::Heap => ("handles.extend(", ")"),
            Form::Force(Disposal::Run) => ("", "?.map(Task::run)"),
            _ => ("", ""),
        };
        block(
            &format!("{before}pool{pool}.{method}({open}"),
            self.script(task),
            &format!("{close}){after};"),
        )
    }
}
