//! An async function under scenarios, with its refunds in a file of its own.

mod desk;
mod observing;
mod searches;
mod tasks;
mod tools;
mod turns;
