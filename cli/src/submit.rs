//! `mr submit`

use std::{sync::Arc, time::Instant};

use mr_engine::{Chronicle, Finished, JobSpec, result};
use mr_model::Existing;
use mr_plan::{Result, Setting};

use crate::{
    args::SubmitArgs,
    local::Local,
    rejects,
    settings::job_spec,
    show::{self, Progress, Summary},
};

pub fn run(local: &Local, args: SubmitArgs) -> Result<()> {
    let started = Instant::now();
    let output_flags = [
        (Setting::OutputFormat, &args.output_format),
        (Setting::OutputSeparator, &args.output_separator),
        (Setting::Compress, &args.compress),
    ];
    let spec =
        JobSpec { streamed: args.output.is_none(), ..job_spec(local, &args.job, &output_flags)? };
    if let Some(folder) = &args.output {
        let existing = match (args.overwrite, args.overwrite_written) {
            (true, _) => Existing::Replace,
            (_, true) => Existing::ReplaceWritten,
            _ => Existing::Refuse,
        };
        local.site.claim_output(folder, existing)?;
    }

    let progress = Arc::new(Progress::start(args.quiet));
    let chronicle = Chronicle::new(progress.clone());
    progress.follow(&chronicle);
    let job = local.job(&spec, chronicle);
    if args.dry_run {
        let explanation = local.wait(job.explain())?;
        return show::to_stdout(&if args.json {
            show::json(&explanation)
        } else {
            show::explanation(&explanation)
        });
    }
    let finished = local.wait(job.run());
    progress.end();
    let finished = finished?;

    let rejects = result::list_rejects(&finished.rejects);
    let rejects_file = match &args.output {
        Some(folder) => {
            let extra = (!rejects.is_empty()).then_some((result::REJECTS, rejects.as_bytes()));
            local.site.commit(&finished.parts, extra.as_slice())?;
            extra.map(|(name, _)| folder.join(name))
        }
        None => {
            let saved =
                (!rejects.is_empty()).then(|| rejects::save(&local.home, &rejects)).transpose()?;
            stream(local, &finished)?;
            saved
        }
    };

    let summary = Summary::new(&finished.summary, args.output, rejects_file, started.elapsed());
    match (args.json, spec.streamed) {
        (true, false) => show::to_stdout(&show::json(&summary))?,
        (true, true) => show::to_stderr(&show::json(&summary)),
        (false, _) if args.quiet => show::to_stderr(&summary.left_out()),
        (false, _) => show::to_stderr(&summary.text(args.counters)),
    }
    Ok(())
}

/// Only once the job has succeeded, so that a failure prints no half of a result.
fn stream(local: &Local, finished: &Finished) -> Result<()> {
    show::write_stdout(|stdout| {
        finished
            .parts
            .iter()
            .try_for_each(|part| show::rows(local.site.open(&part.file)?, stdout))
    })
}
