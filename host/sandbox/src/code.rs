//! Calls a job's exports, each time in a new instance.

use std::any::Any;

use mr_plan::{Declaration, Failure, Result, Schema, limits, shorten};
use wasmtime::{
    Store,
    component::{ComponentExportIndex, ComponentNamedList, InstancePre, Lower},
};

use crate::{
    Environment, TaskIo, bindings,
    ending::{Stopped, explain},
    recorder::Recorder,
    state::State,
};

/// A job that is ready to run.
#[derive(Clone)]
pub struct Code {
    linked: InstancePre<State>,
    mapper: ComponentExportIndex,
    reducer: Option<ComponentExportIndex>,
    driver: Option<ComponentExportIndex>,
}

/// Which export a task calls. Combiners are reducers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Mapper,
    Reducer,
}

impl Code {
    pub(crate) fn new(linked: InstancePre<State>) -> Result<Self> {
        let component = linked.component();
        let export = |name| {
            let interface = component.get_export_index(None, bindings::interface(name))?;
            component.get_export_index(Some(&interface), "run")
        };
        let (mapper, reducer, driver) = (export("mapper"), export("reducer"), export("driver"));
        let mapper = mapper.ok_or_else(|| {
            Failure::job(format!("it does not export `{}`", bindings::interface("mapper")))
        })?;
        Ok(Self { linked, mapper, reducer, driver })
    }

    /// Runs the driver until it ends, or asks for something that is not in the job's record.
    pub fn drive(&self, environment: &Environment, describe_only: bool) -> Result<Declaration> {
        let Some(driver) = &self.driver else {
            let reduced = self.reducer.is_some().then(|| Schema::text(1, 1));
            return Ok(Declaration::single_step(Schema::text(1, 1), reduced));
        };
        let recorder = Recorder::new(environment.job.clone(), describe_only);
        let (state, result) = self.call(State::new(environment, recorder, None, true), driver, ());
        state.recorder.finish(result)
    }

    /// Runs an entry over `task`, and gives that back whatever happened.
    pub fn run<T: TaskIo>(
        &self,
        environment: &Environment,
        role: Role,
        entry: &str,
        task: T,
    ) -> (T, Result<()>) {
        let export = if role == Role::Mapper { Some(&self.mapper) } else { self.reducer.as_ref() };
        let Some(export) = export else {
            return (
                task,
                Err(Failure::job("the driver names a reducer, but the job exports none")),
            );
        };
        let recorder = Recorder::new(environment.job.clone(), false);
        let state = State::new(environment, recorder, Some(Box::new(task)), self.driver.is_some());
        let (state, result) = self.call(state, export, (entry,));
        let task: Box<dyn Any> = state.task.expect("imports put the task back");
        (*task.downcast().expect("it is the task that was put in"), result)
    }

    fn call<P>(
        &self,
        state: State,
        export: &ComponentExportIndex,
        parameters: P,
    ) -> (State, Result<()>)
    where
        P: ComponentNamedList + Lower,
    {
        let memory = state.limiter.budget();
        let mut store = Store::new(self.linked.engine(), state);
        crate::profiler::watch(&mut store);
        store.limiter(|state| &mut state.limiter);
        // What one call may make the host copy. Spans take as much room again as the bytes.
        store.set_hostcall_fuel(memory.min(2 * limits::BATCH_BYTES as u64) as usize);
        store.set_max_component_handles(limits::HANDLES);
        let _inside = crate::wasi::RUNTIME.enter();
        let returned = self.linked.instantiate(&mut store).and_then(|instance| {
            let run = instance.get_typed_func::<P, (Result<(), String>,)>(&mut store, export)?;
            run.call(&mut store, parameters)
        });
        let result = match returned {
            Ok((Ok(()),)) => Ok(()),
            Ok((Err(message),)) => Err(Failure::job(shorten(message))),
            Err(error) if error.is::<Stopped>() => Ok(()),
            Err(error) => Err(explain(&error)),
        };
        (store.into_data(), result)
    }
}
