//! Rust types for the job contract. `task` is linked by hand, so that `emit` can borrow.

wasmtime::component::bindgen!({
    path: "wit",
    inline: "
        package mr:host;
        world imports {
            import mr:job/context@0.1.0;
            import mr:job/plan@0.1.0;
        }
    ",
    world: "mr:host/imports",
    imports: { default: trappable },
});

pub use mr::job::{context, plan, records};

/// The full name of one of the contract's interfaces.
pub fn interface(name: &str) -> String {
    format!("mr:job/{name}@0.1.0")
}

impl From<mr_records::Batch> for records::Batch {
    fn from(mr_records::Batch { bytes, spans, width }: mr_records::Batch) -> Self {
        Self { bytes, spans, width: width as u32 }
    }
}

impl From<mr_records::Groups> for records::Groups {
    fn from(mr_records::Groups { keys, values, sizes, unfinished }: mr_records::Groups) -> Self {
        Self { keys: keys.into(), values: values.into(), sizes, unfinished }
    }
}
