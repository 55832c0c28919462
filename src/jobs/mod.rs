//! Closures as tasks, and their results.

pub mod handle;
pub mod job;
pub mod map;
pub mod promise;
pub mod ranked;
mod submit;
