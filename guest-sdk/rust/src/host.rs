//! The host's side of `job.wit`. Outside WebAssembly, a stand-in plays the host of a task.

#[cfg(not(target_arch = "wasm32"))]
pub use crate::test::host::{context, task};
pub use bindings::mr::job::plan;
pub use bindings::mr::job::records::{BatchParam, BatchResult as Batch, Schema};
#[cfg(target_arch = "wasm32")]
pub use bindings::mr::job::{context, task};

/// Fails the job.
pub fn fail(error: crate::Error) -> ! {
    context::fail(&format!("{error:#}"));
    unreachable!("the host does not return from `fail`")
}

#[allow(missing_docs, unsafe_code)]
pub mod bindings {
    wit_bindgen::generate!({
        world: "job",
        ownership: Borrowing { duplicate_if_necessary: true },
        pub_export_macro: true,
    });
}
