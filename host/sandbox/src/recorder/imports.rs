//! The `plan` imports.

use std::sync::atomic::Ordering::Relaxed;

use mr_plan::{
    Answer, Assignment, Cause, Column, Declaration, Description, Failure, Field, PackedRows,
    Parameter, Publication, Question, Result, Schema, SourceRows, Step, StepId, check_name,
    check_output_name, limits, shorten,
};
use mr_records::BatchView;
use wasmtime::component::Resource;

use super::Recorder;
use crate::{
    bindings::{plan, records},
    ending::Stopped,
    state::State,
};

type Handle = Resource<plan::Step>;
type Call<T = ()> = wasmtime::Result<T>;

impl plan::Host for State {
    fn describe(&mut self, about: String, parameters: Vec<plan::Parameter>) -> Call {
        let recorder = &mut self.recorder;
        let parse = |plan::Parameter { name, kind, help, default, required }| {
            recorder.charge_names([&name])?;
            recorder.charge(help.len() + default.as_ref().map_or(0, String::len))?;
            Ok(Parameter { name, kind: kind.parse()?, help: shorten(help), default, required })
        };
        let parameters =
            parameters.into_iter().map(parse).collect::<Result<_>>().map_err(by_job)?;
        let description = recorder.declaration.description.insert(Description {
            about: shorten(about),
            parameters,
            inputs: None,
        });
        if !recorder.describe_only {
            description.check(&recorder.job.params)?;
        }
        Ok(())
    }

    fn inputs(&mut self) -> Call<Vec<String>> {
        Ok(self.environment.job.input_names.clone())
    }

    fn output(&mut self, name: String, rows: records::Schema, columns: Vec<String>) -> Call {
        let recorder = &mut self.recorder;
        check_output_name(&name)?;
        recorder.charge_names(&columns)?;
        let headings = schema(recorder, &rows)?.headings(&columns)?;
        match recorder.declaration.outputs.insert(name.clone(), headings.clone()) {
            Some(earlier) if earlier != headings => {
                Err(Failure::job(format!("output `{name}` is declared twice, with other columns"))
                    .into())
            }
            _ => Ok(()),
        }
    }
}

impl plan::HostStep for State {
    fn new(&mut self, emits: records::Schema) -> Call<Handle> {
        let mapped = schema(&mut self.recorder, &emits)?;
        let steps = &mut self.recorder.declaration.steps;
        if steps.len() == limits::STEPS {
            return Err(Failure::job(format!(
                "the driver declares more than {} steps",
                limits::STEPS
            ))
            .hint("look for a loop that does not end")
            .into());
        }
        steps.push(Step::new(mapped));
        Ok(Resource::new_own(steps.len() as u32 - 1))
    }

    fn map_input(
        &mut self,
        step: Handle,
        name: Option<String>,
        format: String,
        columns: Vec<plan::Column>,
        settings: Vec<(String, String)>,
        entry: Option<String>,
    ) -> Call {
        let recorder = &mut self.recorder;
        recorder.charge_names(name.iter().chain(settings.iter().map(|(_, value)| value)))?;
        let column = |plan::Column { name, kind }| {
            recorder.charge(name.as_ref().map_or(0, String::len))?;
            Ok(Column { name, kind: kind.parse::<Field>()?.kind })
        };
        let rows = SourceRows::Input {
            name,
            format: format.parse().map_err(by_job)?,
            columns: columns.into_iter().map(column).collect::<Result<_>>().map_err(by_job)?,
            settings: settings
                .iter()
                .map(|(name, value)| assignment(name, value))
                .collect::<Result<_>>()?,
        };
        Ok(recorder.add_source(id(&step), rows, entry)?)
    }

    fn map_step(&mut self, step: Handle, source: Handle, entry: Option<String>) -> Call {
        Ok(self.recorder.add_source(
            id(&step),
            SourceRows::Step(earlier(&source, &step)?),
            entry,
        )?)
    }

    fn map_rows(&mut self, step: Handle, rows: records::Batch) -> Call {
        let kinds = self.recorder.draft(id(&step))?.mapped.kinds();
        let (rows, bytes) =
            BatchView::checked(&rows.bytes, &rows.spans, rows.width as usize, &kinds)?;
        self.recorder.charge(bytes as usize)?;
        let mut packed = PackedRows(Vec::new());
        mr_records::pack(&kinds, rows, &mut packed);
        Ok(self.recorder.add_source(id(&step), SourceRows::Inline(packed), None)?)
    }

    fn map_nothing(&mut self, step: Handle, tasks: Option<u32>, entry: String) -> Call {
        Ok(self.recorder.add_source(id(&step), SourceRows::Nothing { tasks }, Some(entry))?)
    }

    fn aggregate(&mut self, step: Handle, folds: Vec<String>) -> Call {
        if folds.len() > limits::FIELDS {
            return Err(Failure::job(format!("a step may have {} folds", limits::FIELDS)).into());
        }
        self.recorder.charge_names(&folds)?;
        let folds = folds.iter().map(|fold| fold.parse()).collect::<Result<_>>().map_err(by_job)?;
        self.recorder.draft(id(&step))?.folds = Some(folds);
        Ok(())
    }

    fn combine(&mut self, step: Handle, entry: String) -> Call {
        self.recorder.charge_names([&entry])?;
        self.recorder.draft(id(&step))?.combiner = Some(entry);
        Ok(())
    }

    fn reduce(&mut self, step: Handle, entry: String, emits: records::Schema) -> Call {
        self.recorder.charge_names([&entry])?;
        let emits = schema(&mut self.recorder, &emits)?;
        self.recorder.draft(id(&step))?.reducer = Some((entry, emits));
        Ok(())
    }

    fn set(&mut self, step: Handle, setting: String, value: String) -> Call {
        self.recorder.draft(id(&step))?.settings.push(assignment(&setting, &value)?);
        Ok(())
    }

    fn side(&mut self, step: Handle, name: String, source: Handle) -> Call {
        self.recorder.charge_names([&name])?;
        self.recorder.draft(id(&step))?.sides.insert(name, earlier(&source, &step)?);
        Ok(())
    }

    fn publish(&mut self, step: Handle, folder: Option<String>, columns: Vec<String>) -> Call {
        folder.as_deref().map(check_output_name).transpose()?;
        self.recorder.charge_names(&columns)?;
        let Declaration { steps, publications, .. } = &mut self.recorder.declaration;
        if publications.iter().any(|other| other.folder == folder) {
            let output = folder.map_or("the main output".into(), |name| format!("output `{name}`"));
            return Err(Failure::job(format!("the driver publishes {output} twice"))
                .hint("publish each result under a name of its own, or join them in one step")
                .into());
        }
        let headings = steps[id(&step).0].output()?.headings(&columns)?;
        let bytes = size_of_val(headings.as_slice());
        publications.push(Publication { step: id(&step), folder, headings });
        Ok(self.recorder.charge(bytes)?)
    }

    fn counter(&mut self, step: Handle, name: String) -> Call<i64> {
        check_name("a counter", &name)?;
        let Answer::Counter(value) = self.ask(Question::Counter(id(&step), name))? else {
            unreachable!("{MATCHED}")
        };
        Ok(value)
    }

    fn total(&mut self, step: Handle, name: String) -> Call<f64> {
        check_name("a total", &name)?;
        let Answer::Total(value) = self.ask(Question::Total(id(&step), name))? else {
            unreachable!("{MATCHED}")
        };
        Ok(value)
    }

    fn collect(&mut self, step: Handle) -> Call<records::Batch> {
        let Answer::Rows(rows) = self.ask(Question::Rows(id(&step)))? else {
            unreachable!("{MATCHED}")
        };
        let kinds = self.recorder.declaration.steps[id(&step).0].output()?.kinds();
        Ok(mr_records::unpack(&kinds, rows)?.into())
    }

    fn drop(&mut self, step: Handle) -> Call {
        self.recorder.declaration.dropped.insert(id(&step));
        Ok(())
    }
}

impl State {
    fn ask(&mut self, question: Question) -> Call<Answer> {
        let recorder = &mut self.recorder;
        recorder.frozen = recorder.declaration.steps.len();
        let answer = match recorder.job.record.get(recorder.answered).map(|entry| &**entry) {
            Some((asked, answer)) if *asked == question => answer.clone(),
            None if self.task.is_none() => {
                recorder.declaration.question = Some(question);
                return Err(Stopped.into());
            }
            _ => return Err(Failure::driver_does_not_repeat().into()),
        };
        recorder.answered += 1;
        if self.task.is_none() && recorder.answered == recorder.job.record.len() {
            self.phase.replaying.store(false, Relaxed);
        }
        Ok(answer)
    }
}

const MATCHED: &str = "the engine answers each question in kind";

fn id(step: &Handle) -> StepId {
    StepId(step.rep() as usize)
}

/// Steps read only earlier steps, so there are no cycles.
fn earlier(source: &Handle, step: &Handle) -> Result<StepId> {
    if id(source) >= id(step) {
        return Err(Failure::job(format!(
            "step {} reads step {}, which is not an earlier one",
            id(step),
            id(source)
        )));
    }
    Ok(id(source))
}

fn schema(
    recorder: &mut Recorder,
    records::Schema { key, value }: &records::Schema,
) -> Result<Schema> {
    recorder.charge(key.len() + value.len())?;
    Schema::parse(key, value).map_err(by_job)
}

fn assignment(setting: &str, value: &str) -> Result<Assignment> {
    setting.parse().and_then(|setting| Assignment::new(setting, value)).map_err(by_job)
}

/// Names are parsed as on the command line, but a wrong one here is not the user's doing.
fn by_job(failure: Failure) -> Failure {
    failure.because(Cause::Job).context("in the job's driver")
}
