//! The plain data that the parts of a cluster share.

mod block;
mod change;
mod ids;
pub mod limits;
mod member;
mod path;
mod replica;
mod stored;

pub use block::*;
pub use change::*;
pub use ids::*;
pub use member::*;
pub use path::*;
pub use replica::*;
pub use stored::*;
