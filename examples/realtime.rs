//! A fixed-size pool for a control loop: typed tasks, a bounded queue, and each worker pinned to
//! a core. If the OS refuses to pin one, `build` fails.
//!
//! With `--no-default-features`, this pool allocates nothing and spawns nothing after `build`
//! (G15). It makes no promise about deadlines.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use std::{io, process};

use anyhow::Context;
use core_affinity::CoreId;
use selvedge::{BuildError, Pool, Task};

const CHANNELS: usize = 16;
const FRAMES: u32 = 100;

static INTEGRALS: [AtomicU32; CHANNELS] = [const { AtomicU32::new(0) }; CHANNELS];

struct Sample {
    channel: usize,
    value: u32,
}

impl Task for Sample {
    fn run(self) {
        INTEGRALS[self.channel].fetch_add(self.value, Relaxed);
    }
}

fn main() -> anyhow::Result<()> {
    if cfg!(not(target_os = "linux")) {
        println!("this example relies on Linux's rules for affinity");
        return Ok(());
    }
    let mut cores = core_affinity::get_core_ids().context("cannot list the cores")?;
    cores.truncate(4);

    let pool = pinned_pool(cores.clone())?;
    for frame in 0..FRAMES {
        // The queue holds a whole frame, so the loop never waits for room and is never refused.
        for channel in 0..CHANNELS {
            pool.try_execute(Sample { channel, value: frame })?;
        }
        pool.wait_idle()?;
        assert!(INTEGRALS.iter().all(|integral| integral.load(Relaxed) == (0..=frame).sum()));
    }
    let stats = pool.stats();
    println!("workers pinned to {cores:?} took {} samples", stats.completed);
    assert_eq!((stats.peak_workers, stats.rejected), (cores.len(), 0));

    // The last core that Linux's affinity mask can name. The first worker starts, the second is
    // refused, and `build` joins both before it returns.
    let absent = CoreId { id: 1023 };
    let error = pinned_pool(vec![cores[0], absent]).expect_err("there is no such core");
    println!("with a core that is not there: {error}");
    assert!(matches!(error, BuildError::SpawnFailed(_)));
    Ok(())
}

/// One worker on each of `cores`.
fn pinned_pool(cores: Vec<CoreId>) -> Result<Pool<Sample>, BuildError> {
    let expected = cores.clone();
    Pool::builder()
        .name("control")
        .workers(cores.len())
        .queue_capacity(CHANNELS)
        .stack_size(256 * 1024)
        .spawn_with(move |index, builder, body| spawn_pinned(cores[index], builder, body))
        .on_worker_start(move |index| {
            assert_eq!(core_affinity::get_core_ids(), Some(vec![expected[index]]));
        })
        .on_panic(|_| process::abort())
        .build_for()
}

/// A thread can pin only itself. One that ends without running `body` is a failed spawn.
fn spawn_pinned(
    core: CoreId,
    builder: thread::Builder,
    body: Box<dyn FnOnce() + Send>,
) -> io::Result<JoinHandle<()>> {
    builder.spawn(move || {
        if core_affinity::set_for_current(core) {
            body();
        }
    })
}
