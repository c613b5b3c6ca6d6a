//! Seeded comparisons with plain models: of each part alone, and of the whole shuffle.

mod model;
mod parts;
mod rig;
mod whole;
