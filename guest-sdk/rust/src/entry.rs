//! Where the host enters a job: every export runs `main`, as the driver or to find a closure.

use crate::host::{self, context};
use crate::{Context, Job, Result, anyhow};
use std::cell::RefCell;
use std::fmt::{Arguments, Display};
use std::str::FromStr;

/// Writes a line to the job's log, with the arguments of `format!`.
///
/// It is silent while a task replays `main`, so what `main` logs is not repeated by each task.
#[macro_export]
macro_rules! log {
    ($($arguments:tt)*) => { $crate::__private::log(::core::format_args!($($arguments)*)) };
}

#[doc(hidden)]
#[macro_export]
macro_rules! __export {
    ($main:ident) => {
        use ::std::{result::Result as Returned, string::String as Message};
        use $crate::__private::bindings::exports::mr::job::{driver, mapper, reducer};

        struct Exports;

        impl driver::Guest for Exports {
            fn run() -> Returned<(), Message> {
                $crate::__private::run($main, None)
            }
        }

        impl mapper::Guest for Exports {
            fn run(entry: Message) -> Returned<(), Message> {
                $crate::__private::run($main, Some(entry))
            }
        }

        impl reducer::Guest for Exports {
            fn run(entry: Message) -> Returned<(), Message> {
                $crate::__private::run($main, Some(entry))
            }
        }

        #[cfg(target_arch = "wasm32")]
        $crate::__private::bindings::export!(Exports with_types_in $crate::__private::bindings);
        #[cfg(not(target_arch = "wasm32"))]
        const _: fn() -> Returned<(), Message> = <Exports as driver::Guest>::run;
    };
}

/// Runs `main` as the driver, or in a task until it seals the step that holds the closure `entry`.
pub fn run(main: fn(&Job) -> Result<()>, entry: Option<String>) -> Result<(), String> {
    std::panic::set_hook(Box::new(|panic| {
        let message = panic.payload_as_str().unwrap_or("no message");
        let place = panic.location().map_or_default(|place| format!(" at {place}"));
        host::fail(anyhow!("panicked{place}: {message}"))
    }));
    WANTED.set(entry);
    main(&Job::new()).map_err(|error| format!("{error:#}"))?;
    match WANTED.take() {
        None if crate::task::discard() => Err("`main` itself counted, or emitted to a named \
                        output; only a step's closures can, so pass its rows through `job.rows`"
            .to_owned()),
        None => Ok(()),
        Some(_) => Err("`main` declared other steps in a task than in the driver; it must do \
                        the same on every run, so use `mr::seed()` for its random choices"
            .to_owned()),
    }
}

/// The value of a parameter, if it has one.
pub fn optional<T: FromStr<Err: Display>>(name: &str) -> Result<Option<T>> {
    let parse = |text: String| text.parse().map_err(|why| anyhow!("--param {name}={text}: {why}"));
    context::param(name).map(parse).transpose()
}

/// The value of a parameter that must have one.
pub fn required<T: FromStr<Err: Display>>(name: &str) -> Result<T> {
    optional(name)?.with_context(|| format!("this job needs --param {name}=VALUE"))
}

/// The body of [`log!`].
pub fn log(message: Arguments) {
    if WANTED.with_borrow(Option::is_none) {
        context::log(&message.to_string());
    }
}

/// Whether `entry` is the closure that this task is looking for. If so, the replay is over.
pub fn claim(entry: &str) -> bool {
    WANTED.with_borrow_mut(|wanted| wanted.take_if(|wanted| wanted == entry).is_some())
}

thread_local! {
    /// Set while a task replays `main`.
    static WANTED: RefCell<Option<String>> = const { RefCell::new(None) };
}
