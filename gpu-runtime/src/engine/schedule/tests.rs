//! The simulator runs work in program order whatever the schedule says, so these tests watch the schedule itself.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Mutex;

use super::*;
use crate::sync::lock;

/// The operations that are sure to have ended.
type Past = BTreeSet<usize>;

/// Streams that run nothing, and only work out what CUDA would promise of their order.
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

struct Bench {
    model: Arc<Model>,
    schedule: Schedule,
    queued: Vec<Access>,
    host: Past,
}

impl Bench {
    fn new(lanes: usize, histories: usize) -> Self {
        let model = Arc::new(Model::default());
        let mut schedule = Schedule::new(model.clone());
        for _ in 0..lanes {
            schedule.add_lane(model.create_stream().unwrap());
        }
        for _ in 0..histories {
            schedule.add_history();
        }
        Self { model, schedule, queued: Vec::new(), host: Past::new() }
    }

    /// Queues an operation, and gives those that it comes after.
    fn queue(&mut self, lane: usize, access: Access) -> Past {
        self.schedule.prepare(Lane(lane), [&access].into_iter()).unwrap();
        let past = self.past(StreamHandle(lane));
        self.assert_follows_conflicts(&access, &past);
        lock(&self.model.streams)[lane].insert(self.queued.len());
        self.schedule.commit(Lane(lane), [&access].into_iter());
        self.queued.push(access);
        past
    }

    fn past(&self, stream: StreamHandle) -> Past {
        &lock(&self.model.streams)[stream.0] | &self.host
    }

    fn wait_on_host(&mut self, access: &Access) {
        for mark in self.schedule.marks_before(access).unwrap() {
            self.host.extend(&lock(&self.model.events)[mark.event.0]);
            self.schedule.finish(&mark.clock);
        }
        self.assert_follows_conflicts(access, &self.host);
    }

    fn assert_could_free(&mut self, history: HistoryId) {
        let stream = self.schedule.last_user(history).map(|lane| self.schedule.stream(lane)).unwrap_or_else(|| {
            let stream = self.model.create_stream().unwrap();
            self.schedule.hand_over(history, stream).unwrap();
            stream
        });
        self.assert_follows_conflicts(&Access::whole(history, Mode::Write), &self.past(stream));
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
    for seed in 0..12u64 {
        let mut state = seed;
        let mut below = |bound: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % bound
        };
        // Wide memory fills the histories until they join uses; narrow memory gives many conflicts.
        let (lanes, width) = (2 + below(3), [12, 100, 1000][seed as usize % 3]);
        let mut bench = Bench::new(lanes, 2);
        for _ in 0..400 {
            let (start, mode) = (below(width), [Mode::Read, Mode::Write][below(2)]);
            let access = Access { history: HistoryId(below(4) / 3), bytes: start..start + below(6), mode };
            match below(width + 20) {
                0 => bench.wait_on_host(&access),
                1 => bench.assert_could_free(access.history),
                _ => drop(bench.queue(below(lanes), access)),
            }
        }
        bench.assert_could_free(HistoryId(0));
    }
}

#[test]
fn reads_and_disjoint_writes_overlap_and_cost_no_event() {
    let mut bench = Bench::new(3, 1);
    for (lane, access) in [read(0..8), read(0..8), write(8..16)].into_iter().enumerate() {
        assert_eq!(bench.queue(lane, access), Past::new());
    }
    for _ in 0..100 {
        bench.queue(2, write(8..16));
    }
    assert_eq!(lock(&bench.model.events).len(), 0);
}

#[test]
fn the_stages_of_a_pipeline_wait_only_for_their_own_chunk() {
    let mut bench = Bench::new(3, 1);
    let chunk = |number: usize| write(number * 8..number * 8 + 8);
    // As copies do.
    for number in 0..4 {
        bench.queue(0, chunk(number));
        bench.schedule.mark_early(Lane(0));
    }
    assert_eq!(bench.queue(1, chunk(0)), Past::from([0]));
    (1..4).for_each(|number| drop(bench.queue(1, chunk(number))));
    assert_eq!(bench.queue(2, chunk(0)), Past::from([0, 4]));
}

#[test]
fn a_lane_keeps_a_bounded_number_of_events() {
    let mut bench = Bench::new(2, 1);
    for number in 0..MARKS + 50 {
        bench.queue(0, write(number..number + 1));
        bench.schedule.mark_early(Lane(0));
    }
    assert!(bench.queue(1, read(0..1)).contains(&0));
    assert_eq!(lock(&bench.model.events).len(), MARKS + 1);
}
