//! The plain data that the parts of a cluster share.

mod block;
mod change;
mod history;
mod ids;
mod job;
pub mod limits;
mod member;
mod path;
mod replica;
mod stored;
mod tenant;

pub use block::*;
pub use change::*;
pub use history::*;
pub use ids::*;
pub use job::*;
pub use member::*;
pub use path::*;
pub use replica::*;
pub use stored::*;
pub use tenant::*;
