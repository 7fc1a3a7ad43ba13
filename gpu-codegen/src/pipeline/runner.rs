//! Runs stages of the table: leaves out the disabled passes, and verifies, times and dumps the others on request.

use super::dump::Dump;
use super::step::{PassEntry, Stage, Step};
use super::timing;
use crate::{kernel::Kernel, link::Libraries, problem::Problem};

pub(crate) fn run(stage: &Stage, kernel: &mut Kernel, libraries: &Libraries, dump: &Dump) -> Result<(), Problem> {
    Runner { stage, kernel, libraries, dump }.steps(stage.steps)?;
    dump.ir(stage.result, kernel);
    kernel.module.check_known()
}

struct Runner<'a, 'c> {
    stage: &'a Stage,
    kernel: &'a mut Kernel<'c>,
    libraries: &'a Libraries,
    dump: &'a Dump,
}

impl Runner<'_, '_> {
    fn steps(&mut self, steps: &[Step]) -> Result<(), Problem> {
        steps.iter().try_for_each(|step| self.step(step))
    }

    fn step(&mut self, step: &Step) -> Result<(), Problem> {
        match *step {
            Step::Run(ref pass) => self.pass(pass).map(drop),
            Step::Llvm(passes) => self.observe(passes, |kernel| kernel.run(passes)),
            Step::Group(steps) => self.steps(steps),
            Step::Spending(steps, frugal) => self.steps(if self.kernel.notes.is_frugal { frugal } else { steps }),
            Step::If(ref pass, steps) => self.repeat(pass, 1, steps),
            Step::While(ref pass, limit, steps) => self.repeat(pass, limit, steps),
            Step::WhileShrinking(measure, limit, steps) => {
                let mut before = 0;
                for _ in 0..limit {
                    let size = measure(self.kernel);
                    if size == 0 || size == before {
                        break;
                    }
                    self.steps(steps)?;
                    before = size;
                }
                Ok(())
            }
        }
    }

    fn repeat(&mut self, pass: &PassEntry, limit: usize, steps: &[Step]) -> Result<(), Problem> {
        for _ in 0..limit {
            if !self.pass(pass)? {
                break;
            }
            self.steps(steps)?;
        }
        Ok(())
    }

    fn pass(&mut self, &PassEntry { name, run, .. }: &PassEntry) -> Result<bool, Problem> {
        if self.kernel.options.disabled.contains(name) {
            return Ok(false);
        }
        let libraries = self.libraries;
        self.observe(name, |kernel| run(kernel, libraries))
    }

    fn observe<T>(&mut self, name: &str, run: impl FnOnce(&mut Kernel) -> Result<T, Problem>) -> Result<T, Problem> {
        let options = self.kernel.options;
        let result = timing::measure(options, name, || run(self.kernel))?;
        if options.trace {
            self.dump.trace(self.stage.result, name, self.kernel);
        }
        if options.verify {
            let blame = |problem: Problem| Problem::bug(format!("`{name}` left invalid IR: {}", problem.message));
            self.kernel.module.verify().map_err(blame)?;
        }
        Ok(result)
    }
}
