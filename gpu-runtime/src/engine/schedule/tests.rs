//! The simulator runs work in program order whatever the schedule says, so these tests watch the schedule itself.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use super::events::MAX_EVENTS;
use super::*;
use crate::backend::EventHandle;
use crate::sync::lock;

/// The operations that are sure to have ended.
type Past = BTreeSet<usize>;

/// Streams that run nothing, and only work out the order that CUDA guarantees.
#[derive(Default)]
struct Model {
    streams: Mutex<Vec<Past>>,
    events: Mutex<Vec<Past>>,
}

impl Streams for Model {
    fn create_stream(&self) -> Result<StreamHandle> {
        let mut streams = lock(&self.streams);
        streams.push(Past::new());
        Ok(StreamHandle(streams.len() - 1))
    }

    fn destroy_stream(&self, _: StreamHandle) {}

    fn sync_stream(&self, _: StreamHandle) -> Result<()> {
        Ok(())
    }

    fn record(&self, stream: StreamHandle, reuse: Option<EventHandle>) -> Result<EventHandle> {
        let mut events = lock(&self.events);
        let event = reuse.unwrap_or_else(|| {
            events.push(Past::new());
            EventHandle(events.len() - 1)
        });
        events[event.0] = lock(&self.streams)[stream.0].clone();
        Ok(event)
    }

    fn wait_event(&self, stream: StreamHandle, event: EventHandle) -> Result<()> {
        let past = lock(&self.events)[event.0].clone();
        lock(&self.streams)[stream.0].extend(past);
        Ok(())
    }

    fn is_reached(&self, _: EventHandle) -> bool {
        false
    }

    fn destroy_event(&self, _: EventHandle) {}
}

struct Fixture {
    model: Arc<Model>,
    schedule: Schedule,
    queued: Vec<Access>,
    host: Past,
}

impl Fixture {
    fn new(streams: usize, histories: usize) -> Self {
        let model = Arc::new(Model::default());
        let mut schedule = Schedule::new(model.clone());
        for _ in 0..streams {
            schedule.add_stream(model.create_stream().unwrap());
        }
        for _ in 0..histories {
            schedule.add_history();
        }
        Self { model, schedule, queued: Vec::new(), host: Past::new() }
    }

    /// Queues an operation, and returns those that it comes after.
    fn queue(&mut self, stream: usize, access: Access) -> Past {
        self.schedule.prepare(StreamId(stream), [&access].into_iter()).unwrap();
        let past = self.past(StreamHandle(stream));
        self.assert_follows_conflicts(&access, &past);
        lock(&self.model.streams)[stream].insert(self.queued.len());
        self.schedule.commit(StreamId(stream), [&access].into_iter());
        self.queued.push(access);
        past
    }

    fn past(&self, stream: StreamHandle) -> Past {
        &lock(&self.model.streams)[stream.0] | &self.host
    }

    fn wait_on_host(&mut self, access: &Access) {
        for event in self.schedule.events_before(access).unwrap() {
            self.host.extend(&lock(&self.model.events)[event.handle.0]);
            self.schedule.finish(&event.clock);
        }
        self.assert_follows_conflicts(access, &self.host);
    }

    fn assert_could_free(&mut self, history: HistoryId) {
        let handle = self.schedule.last_user(history).map(|stream| self.schedule.handle(stream)).unwrap_or_else(|| {
            let handle = self.model.create_stream().unwrap();
            self.schedule.order_after_uses(history, handle).unwrap();
            handle
        });
        self.assert_follows_conflicts(&Access::whole(history, Mode::Write), &self.past(handle));
    }

    fn assert_follows_conflicts(&self, access: &Access, past: &Past) {
        for (number, earlier) in self.queued.iter().enumerate() {
            let meets = earlier.history == access.history && earlier.bytes.clone().any(|at| access.bytes.contains(&at));
            let conflicts = meets && (earlier.mode, access.mode) != (Mode::Read, Mode::Read);
            assert!(!conflicts || past.contains(&number), "{access:?} may overtake {number}, {earlier:?}");
        }
    }
}

fn read(bytes: Range<usize>) -> Access {
    Access { history: HistoryId(0), bytes, mode: Mode::Read }
}

fn write(bytes: Range<usize>) -> Access {
    Access { mode: Mode::Write, ..read(bytes) }
}

#[test]
fn random_work_always_follows_its_conflicts() {
    for host_bytes in 0..12u64 {
        let mut state = host_bytes;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % bound
        };
        // Wide memory fills the histories until they merge uses; narrow memory gives many conflicts.
        let (streams, width) = (2 + below(3), [12, 100, 1000][host_bytes as usize % 3]);
        let mut fixture = Fixture::new(streams, 2);
        for _ in 0..400 {
            let (start, mode) = (below(width), [Mode::Read, Mode::Write][below(2)]);
            let access = Access { history: HistoryId(below(4) / 3), bytes: start..start + below(6), mode };
            match below(width + 20) {
                0 => fixture.wait_on_host(&access),
                1 => fixture.assert_could_free(access.history),
                _ => drop(fixture.queue(below(streams), access)),
            }
        }
        fixture.assert_could_free(HistoryId(0));
    }
}

#[test]
fn reads_and_disjoint_writes_overlap_and_cost_no_event() {
    let mut fixture = Fixture::new(3, 1);
    for (stream, access) in [read(0..8), read(0..8), write(8..16)].into_iter().enumerate() {
        assert_eq!(fixture.queue(stream, access), Past::new());
    }
    for _ in 0..100 {
        fixture.queue(2, write(8..16));
    }
    assert_eq!(lock(&fixture.model.events).len(), 0);
}

#[test]
fn the_stages_of_a_pipeline_wait_only_for_their_own_chunk() {
    let mut fixture = Fixture::new(3, 1);
    let chunk = |number: usize| write(number * 8..number * 8 + 8);
    // As copies do.
    for number in 0..4 {
        fixture.queue(0, chunk(number));
        fixture.schedule.record_early(StreamId(0));
    }
    assert_eq!(fixture.queue(1, chunk(0)), Past::from([0]));
    (1..4).for_each(|number| drop(fixture.queue(1, chunk(number))));
    assert_eq!(fixture.queue(2, chunk(0)), Past::from([0, 4]));
}

#[test]
fn a_stream_keeps_a_bounded_number_of_events() {
    let mut fixture = Fixture::new(2, 1);
    for number in 0..MAX_EVENTS + 50 {
        fixture.queue(0, write(number..number + 1));
        fixture.schedule.record_early(StreamId(0));
    }
    assert!(fixture.queue(1, read(0..1)).contains(&0));
    assert_eq!(lock(&fixture.model.events).len(), MAX_EVENTS + 1);
}
