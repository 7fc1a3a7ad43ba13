//! Spreads jobs over as many threads as cargo's jobserver allows.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex, mpsc};
use std::thread::{self, Scope, ScopedJoinHandle};

/// Some of LLVM's analyses recurse as deep as the code is long.
const STACK_SIZE: usize = 256 << 20;

static CORES: LazyLock<usize> = LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from));

/// For a build without a jobserver. Nested calls of [`map`] share them.
static OWN_TOKENS: LazyLock<Option<jobserver::Client>> = LazyLock::new(|| jobserver::Client::new(*CORES - 1).ok());

pub(crate) fn jobserver() -> Option<&'static jobserver::Client> {
    // SAFETY: rustc keeps the jobserver's descriptors open for as long as it runs, and the client works on copies.
    static CLIENT: LazyLock<Option<jobserver::Client>> = LazyLock::new(|| unsafe { jobserver::Client::from_env() });
    CLIENT.as_ref()
}

pub(crate) fn with_deep_stack<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| join(spawn(scope, work)))
}

/// `work` on each of `jobs`, with the results in their order.
pub(crate) fn map<J: Sync, T: Send>(jobs: &[J], one_thread: bool, work: impl Fn(&J) -> T + Sync) -> Vec<T> {
    let cores = if one_thread { 1 } else { *CORES };
    let helpers = cores.min(jobs.len()).saturating_sub(1);
    if helpers == 0 {
        return jobs.iter().map(work).collect();
    }
    let next = AtomicUsize::new(0);
    let drain = || {
        let claimed = std::iter::repeat_with(|| next.fetch_add(1, Relaxed));
        claimed.map_while(|index| Some((index, work(jobs.get(index)?)))).collect::<Vec<_>>()
    };

    // This thread has the token that the waiting rustc is not using. Each helper waits for its own token.
    let (sender, receiver) = mpsc::channel();
    let client = jobserver().or(OWN_TOKENS.as_ref()).cloned();
    let broker = client.and_then(|client| client.into_helper_thread(move |token| drop(sender.send(token))).ok());
    let receiver = Mutex::new(receiver);
    let help = || {
        let token = receiver.lock().ok().and_then(|receiver| receiver.recv().ok());
        if matches!(token, Some(Ok(_))) { drain() } else { Vec::new() }
    };
    let mut done = thread::scope(|scope| {
        let asked = broker.iter().flat_map(|broker| (0..helpers).map(|_| broker.request_token()));
        let threads: Vec<_> = asked.map(|()| spawn(scope, help)).collect();
        let mut done = drain();
        drop(broker);
        done.extend(threads.into_iter().flat_map(join));
        done
    });
    done.sort_by_key(|&(index, _)| index);
    done.into_iter().map(|(_, result)| result).collect()
}

fn spawn<'s, T: Send + 's>(scope: &'s Scope<'s, '_>, work: impl FnOnce() -> T + Send + 's) -> ScopedJoinHandle<'s, T> {
    thread::Builder::new().stack_size(STACK_SIZE).spawn_scoped(scope, work).expect("the system can start a thread")
}

fn join<T>(thread: ScopedJoinHandle<T>) -> T {
    thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
