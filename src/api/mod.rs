//! The released interface over the kernel.

pub mod builder;
pub mod context;
pub mod error;
pub mod hooks;
pub mod latch;
pub mod pool;
pub mod queue;
mod store;
mod submit;
