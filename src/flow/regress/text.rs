//! A regression's report for a terminal.

use std::fmt::{self, Display};

use thousands::Separable;

use super::report::{Failure, Report};
use crate::flow::coverage::HOLES;
use crate::report::tables::{counted, table};

const MAX_FAILURES: usize = 20;

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shard = self.shard.map_or(String::new(), |shard| format!(", shard {shard}"));
        let colon = if self.description.is_empty() { "" } else { ": " };
        writeln!(f, "{}{shard}{colon}{}\n{}", self.plan, self.description, self.stamp)?;
        self.failures.iter().take(MAX_FAILURES).try_for_each(|failure| self.show(f, failure))?;
        if self.failures.len() > MAX_FAILURES {
            writeln!(f, "{} more are in the report.\n", self.failures.len() - MAX_FAILURES)?;
        }
        self.coverage.iter().try_for_each(|summary| writeln!(f, "{}", summary.tallies))?;
        if !self.goals.is_empty() {
            let rows = self.goals.iter().map(|goal| {
                [&*goal.name, &goal.wanted, &goal.found, if goal.met { "met" } else { "MISSED" }]
            });
            writeln!(f, "{}\n", table(&["goal", "wanted", "found", ""], 1, rows))?;
        }
        for result in
            self.features.iter().filter(|result| !result.open.is_empty()).take(MAX_FAILURES)
        {
            let (block, name) = (&result.feature.block, &result.feature.name);
            writeln!(f, "  open       {block}: {name}: {}", result.open.join("; "))?;
        }
        writeln!(f, "  report     {}", self.dir.join("report.html").display())?;
        if self.coverage.as_ref().is_some_and(|it| it.holes.len() + it.not_built.len() > 0) {
            writeln!(f, "  holes      {}", self.dir.join(HOLES).display())?;
        }
        writeln!(
            f,
            "{} {}{shard}: {} of {} passed, {} in lockstep",
            self.result,
            self.plan,
            self.passed.separate_with_commas(),
            counted(self.jobs.len() as u64, "job"),
            counted(self.lockstep_cycles, "cycle")
        )
    }
}

impl Report {
    fn show(&self, f: &mut fmt::Formatter<'_>, failure: &Failure) -> fmt::Result {
        let Failure { fault, signature, jobs } = failure;
        let job = &self.jobs[jobs[0]];
        writeln!(f, "{fault}: {signature}, in {}", counted(jobs.len() as u64, "job"))?;
        writeln!(f, "  such as    {}", job.name)?;
        let cause = job.outcome.cause.as_deref().unwrap_or_default();
        writeln!(f, "  cause      {}", cause.replace('\n', "\n             "))?;
        job.replay.iter().try_for_each(|replay| writeln!(f, "  replay     {replay}"))?;
        writeln!(f, "  run alone  {}\n", job.command)
    }
}
