//! The plain data that the parts of a cluster share.

mod block;
mod change;
mod history;
mod ids;
mod job;
mod layout;
pub mod limits;
mod log;
mod member;
mod path;
mod replica;
mod result;
mod stored;
mod tenant;
mod timestamp;

pub use block::*;
pub use change::*;
pub use history::*;
pub use ids::*;
pub use job::*;
pub use layout::*;
pub use log::*;
pub use member::*;
pub use path::*;
pub use replica::*;
pub use result::*;
pub use stored::*;
pub use tenant::*;
pub use timestamp::*;
