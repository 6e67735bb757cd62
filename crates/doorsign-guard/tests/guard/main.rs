//! Tests of who is bound, and of what a request gets.

mod identity;
mod treatment;
mod versions;
