import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.*;
import java.util.concurrent.*;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Collectors;

/**
 * Drives the JDK's ThreadPoolExecutor with seeded steps, and writes down what it does.
 *
 * <p>Usage: {@code java Recorder.java SEED ROUNDS FILE}. A round is one trace for each setting.
 */
public final class Recorder {
    private static final int UNBOUNDED = Integer.MAX_VALUE;
    private static final Duration PATIENCE = Duration.ofMinutes(1);

    public static void main(String[] args) throws IOException {
        if (args.length != 3 || !args[0].matches("\\d{1,18}") || !args[1].matches("[1-9]\\d{0,3}")) {
            System.err.println("usage: java Recorder.java SEED ROUNDS FILE (1 to 9999 rounds)");
            System.exit(2);
        }
        var random = new Random(Long.parseLong(args[0]));
        var out = new StringBuilder()
            .append("# Recorded from JDK " + System.getProperty("java.version"))
            .append(" by Recorder.java, seed " + args[0] + ", rounds " + args[1] + ".\n")
            .append("# step | answer | workers | queued | running tasks | state\n");
        for (int round = Integer.parseInt(args[1]); round > 0; round--) {
            for (Settings settings : Settings.all()) {
                new Recorder(settings, random, out).record();
            }
        }
        Files.writeString(Path.of(args[2]), out);
    }

    /** With {@code retire} the keep-alive is zero, and otherwise it outlasts the trace. */
    private record Settings(int core, int max, int capacity, boolean prestart, boolean retire) {
        static List<Settings> all() {
            var all = new ArrayList<Settings>();
            for (int core : List.of(0, 1, 2))
                for (int max : List.of(Math.max(core, 1), core + 2))
                    for (int capacity : List.of(0, 1, 3, UNBOUNDED))
                        for (boolean prestart : List.of(false, true))
                            for (boolean retire : List.of(false, true))
                                all.add(new Settings(core, max, capacity, prestart, retire));
            all.removeIf(Settings::isRedundant);
            return all;
        }

        /** Whether one of these settings can have no effect, given the others. */
        boolean isRedundant() {
            return (prestart && core == 0)
                || (retire && max == core)
                || (capacity == UNBOUNDED && max > Math.max(core, 1));
        }

        BlockingQueue<Runnable> queue() {
            return switch (capacity) {
                case 0 -> new SynchronousQueue<>();
                case UNBOUNDED -> new LinkedBlockingQueue<>();
                default -> new ArrayBlockingQueue<>(capacity);
            };
        }

        @Override
        public String toString() {
            return "pool core=" + core + " max=" + max
                + " capacity=" + (capacity == UNBOUNDED ? "unbounded" : capacity)
                + " prestart=" + prestart + " retire=" + retire;
        }
    }

    /** Holds its worker until a finish step. In the caller, it returns at once. */
    private final class Held implements Runnable {
        final int id = offered++;
        final Semaphore gate = new Semaphore(0);
        final CompletableFuture<Boolean> interrupted = new CompletableFuture<>();

        @Override
        public void run() {
            if (threads.contains(Thread.currentThread())) {
                running.put(id, this);
                gate.acquireUninterruptibly();
                running.remove(id);
                interrupted.complete(Thread.interrupted());
            } else {
                answer = "ran-in-caller";
            }
        }
    }

    private final Settings settings;
    private final Random random;
    private final StringBuilder out;
    private final ThreadPoolExecutor pool;
    private final List<Thread> threads = new CopyOnWriteArrayList<>();
    private final Map<Integer, Held> running = new ConcurrentSkipListMap<>();
    private String answer;
    private int offered;
    private int finished;
    /** Tasks that were accepted, and have neither finished nor come back. */
    private int inPool;

    private Recorder(Settings settings, Random random, StringBuilder out) {
        this.settings = settings;
        this.random = random;
        this.out = out;
        pool = new ThreadPoolExecutor(settings.core, settings.max, settings.retire ? 0 : 1,
            TimeUnit.DAYS, settings.queue(), body -> {
                var thread = new Thread(body);
                thread.setDaemon(true);
                threads.add(thread);
                return thread;
            });
    }

    /** Fills, drains and refills the pool, then shuts it down and goes on until it has ended. */
    private void record() {
        out.append("\n" + settings + "\n");
        if (settings.prestart) pool.prestartAllCoreThreads();
        write("build", "ok");
        int size = settings.max + Math.min(settings.capacity, 3);
        for (int offerPercent : List.of(90, 15, 80)) {
            for (int steps = size + 1 + random.nextInt(4); steps > 0; steps--) work(offerPercent);
        }
        shutDown();
        while (!pool.isTerminated()) {
            if (random.nextInt(6) == 0) shutDown();
            else work(30);
        }
        offer();
    }

    private void work(int offerPercent) {
        if (running.isEmpty() || random.nextInt(100) < offerPercent) offer();
        else finish();
    }

    private void offer() {
        String step = List.of("offer", "offer", "displace", "offer-or-run").get(random.nextInt(4));
        pool.setRejectedExecutionHandler((task, executor) -> onRejection(step, task));
        var task = new Held();
        answer = "accepted";
        pool.execute(task);
        if (answer.equals("accepted")) inPool++;
        write(step + " " + task.id, answer);
    }

    /**
     * The JDK's policies are not asked where they give no answer: both drop the task silently after
     * a shutdown, and DiscardOldestPolicy recurses without end if there is nothing to discard.
     */
    private void onRejection(String step, Runnable task) {
        if (pool.isShutdown()) {
            answer = "shut-down";
        } else if (step.equals("offer-or-run")) {
            new ThreadPoolExecutor.CallerRunsPolicy().rejectedExecution(task, pool);
        } else if (step.equals("displace") && !pool.getQueue().isEmpty()) {
            var lost = new ArrayList<>(pool.getQueue());
            new ThreadPoolExecutor.DiscardOldestPolicy().rejectedExecution(task, pool);
            lost.removeAll(pool.getQueue());
            answer = "displaced " + ids(lost);
        } else {
            answer = "full";
        }
    }

    private void finish() {
        Held task = List.copyOf(running.values()).get(random.nextInt(running.size()));
        task.gate.release();
        finished++;
        inPool--;
        write("finish " + task.id, task.interrupted.join() ? "interrupted" : "ok");
    }

    private void shutDown() {
        if (random.nextBoolean()) {
            pool.shutdown();
            write("shutdown", "ok");
        } else {
            List<Runnable> returned = pool.shutdownNow();
            inPool -= returned.size();
            write("shutdown-now", "returned " + ids(returned));
        }
    }

    private void write(String step, String answer) {
        long start = System.nanoTime();
        while (!isSettled()) {
            if (System.nanoTime() - start > PATIENCE.toNanos()) {
                throw new IllegalStateException(settings + " did not settle after " + step);
            }
            LockSupport.parkNanos(50_000);
        }
        String state = pool.isTerminated() ? "ended" : pool.isShutdown() ? "closed" : "open";
        out.append(String.join(" | ", step, answer, "" + pool.getPoolSize(),
            "" + pool.getQueue().size(), ids(running.values()), state) + "\n");
    }

    /**
     * Whether nothing more will happen until the next step. The threads are looked at last, since
     * one that has been woken goes on looking parked until it runs.
     */
    private boolean isSettled() {
        if (pool.getCompletedTaskCount() != finished) return false;
        int busy = running.size();
        int queued = pool.getQueue().size();
        int workers = pool.getPoolSize();
        boolean mayIdle = queued == 0 && !pool.isShutdown()
            && !(settings.retire && workers > settings.core);
        if (busy + queued != inPool || (workers > busy && !mayIdle)) return false;
        threads.removeIf(thread -> !thread.isAlive());
        return threads.size() == workers && threads.stream().map(Thread::getState)
            .allMatch(state -> state == Thread.State.WAITING || state == Thread.State.TIMED_WAITING);
    }

    private static String ids(Collection<? extends Runnable> tasks) {
        return tasks.stream().map(task -> "" + ((Held) task).id)
            .collect(Collectors.joining(", ", "[", "]"));
    }
}
